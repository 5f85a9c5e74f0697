/* Stands in for three of Microsoft's programs, by the name that it is given. None of them runs here. */
#include <stdio.h>
#include <string.h>
#include <windows.h>

static int has(int argc, char **argv, const char *option, const char *value) {
    for (int i = 1; i < argc; i++)
        if (!strcmp(argv[i], option) && (!value || (i + 1 < argc && !strcmp(argv[i + 1], value)))) return 1;
    return 0;
}

/* As its help text says: Build Tools need `-products *`, and only `-utf8` keeps a Chinese path whole. */
static int vswhere(int argc, char **argv) {
    if (!has(argc, argv, "-property", "installationPath") || !has(argc, argv, "-utf8", NULL)) return 87;
    FILE *list = has(argc, argv, "-products", "*") ? fopen("C:\\instances.txt", "r") : NULL;
    for (int c; list && (c = fgetc(list)) != EOF;) putchar(c);
    return 0;
}

/* Writes in a legacy code page, and leaves a server running that has its handles and its folder. */
static int cl(wchar_t *self) {
    puts("note \xd7\xa2\xd2\xe2 from the compiler");
    wcscpy(wcsrchr(self, L'\\'), L"\\mspdbsrv.exe");
    STARTUPINFOW start = {sizeof start};
    PROCESS_INFORMATION server;
    if (!CreateProcessW(self, NULL, NULL, NULL, TRUE, 0, NULL, NULL, &start, &server)) return 1;
    printf("server %lu\n", server.dwProcessId);
    return 0;
}

int _dowildcard = 0;

int main(int argc, char **argv) {
    wchar_t self[1024];
    GetModuleFileNameW(NULL, self, 1000);
    if (wcsstr(self, L"vswhere.exe")) return vswhere(argc, argv);
    if (wcsstr(self, L"mspdbsrv.exe")) return Sleep(600000), 0;
    return cl(self);
}
