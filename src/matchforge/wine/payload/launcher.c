/* The `ccache.exe` of a build under Wine. It hands a compiler's command to cached_compile.py, on Linux.
 *
 * Ninja's pipe exists only inside Wine, so the output comes back in a file. That is also much faster:
 * cl writes to a pipe one byte at a time, and each write is a call to wineserver. */
#include <windows.h>
#include <direct.h>
#include <stdio.h>
#include <stdlib.h>

typedef LONG(WINAPI *SpawnOnLinux)(char *const argv[], int wait);

static char *utf8(const wchar_t *text) {
  int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
  char *result = malloc(size);
  WideCharToMultiByte(CP_UTF8, 0, text, -1, result, size, NULL, NULL);
  return result;
}

static void print_file(const wchar_t *path) {
  static char buffer[1 << 16];
  DWORD size, written;
  HANDLE file = CreateFileW(path, GENERIC_READ, 0, NULL, OPEN_EXISTING, FILE_FLAG_DELETE_ON_CLOSE, NULL);
  while (ReadFile(file, buffer, sizeof buffer, &size, NULL) && size)
    WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), buffer, size, &written, NULL);
  CloseHandle(file);
}

int wmain(int count, wchar_t **arguments, wchar_t **variables) {
  SpawnOnLinux spawn = (SpawnOnLinux)GetProcAddress(GetModuleHandleW(L"ntdll"), "__wine_unix_spawnvp");
  wchar_t *python = _wgetenv(L"MATCHFORGE_PYTHON"), *script = _wgetenv(L"MATCHFORGE_CACHED_COMPILE");
  if (!spawn || !python || !script) {
    fputs("error: this ccache.exe runs only in a step of `matchforge build --executor wine`.\n", stderr);
    return 1;
  }
  wchar_t output[MAX_PATH];
  swprintf(output, MAX_PATH, L"C:\\windows\\temp\\launcher-%lu", GetCurrentProcessId());

  int variable_count = 0, used = 0;
  while (variables[variable_count]) variable_count++;
  char **argv = calloc(count + variable_count + 8, sizeof *argv);
  argv[used++] = utf8(python);
  argv[used++] = "-IS";
  argv[used++] = utf8(script);
  argv[used++] = utf8(output);
  argv[used++] = utf8(_wgetcwd(NULL, 0));
  for (int i = 0; i < variable_count; i++) argv[used++] = utf8(variables[i]);
  argv[used++] = "--";
  for (int i = 1; i < count; i++) argv[used++] = utf8(arguments[i]);

  LONG code = spawn(argv, TRUE);
  print_file(output);
  return code;
}
