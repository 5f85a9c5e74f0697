"""A stand-in for Visual Studio, in its directories and with its habits. Its installer cannot run here.

As the real scripts do, these end with code 0 after an error, and the old one takes a single argument.
"""

import shutil
from pathlib import Path

VCVARSALL = r"""@echo off
set "VSINSTALLDIR=%~dp0..\..\..\"
if not "%1"=="amd64" goto usage
set "_SDK=10.0.22621.0"
if "%2"=="-vcvars_ver" goto toolset
set "_SDK=%2"
shift
:toolset
if not "%2"=="-vcvars_ver" goto usage
set "VCToolsVersion=%3"
set "VCToolsInstallDir=%VSINSTALLDIR%VC\Tools\MSVC\%3\"
set "PATH=%VCToolsInstallDir%bin\HostX64\x64;%PATH%"
set "INCLUDE=%VCToolsInstallDir%include"
set "LIB=%VCToolsInstallDir%lib\x64"
if not exist "C:\Kits\%_SDK%\um" goto no_sdk
set "WindowsSDKVersion=%_SDK%\"
set "INCLUDE=%INCLUDE%;C:\Kits\%_SDK%\um"
echo [vcvarsall.bat] Environment initialized for: 'x64'
exit /b 0
:no_sdk
echo [ERROR:winsdk.bat] Windows SDK %_SDK% not found
exit /b 0
:usage
echo [ERROR:vcvarsall.bat] Error in script usage.
exit /b 0
"""
VCVARSALL_2013 = r"""@echo off
if not "%2"=="" goto usage
if not "%1"=="amd64" goto usage
set "PATH=%~dp0bin\amd64;%PATH%"
set "INCLUDE=%~dp0include;C:\Kits\10.0.22621.0\um"
set "LIB=%~dp0lib\amd64"
set VisualStudioVersion=12.0
goto :eof
:usage
echo Error in script usage.
"""


def put(path, content=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Path):
        shutil.copyfile(content, path)
    else:
        path.write_text(content, encoding="utf-8", newline="\r\n")
    return path


def install(wine, program):
    """Toolsets 14.44 and 14.29 in one awkwardly named Visual Studio, and Visual Studio 2013."""
    programs = wine.drive_c / "Program Files (x86)"
    studio = programs / "工作室 R&D" / "BuildTools"
    put(programs / "Microsoft Visual Studio/Installer/vswhere.exe", program)
    put(wine.drive_c / "instances.txt", "C:\\" + "\\".join(studio.relative_to(wine.drive_c).parts) + "\n")
    put(studio / "VC/Auxiliary/Build/vcvarsall.bat", VCVARSALL)
    for version in ("14.44.35207", "14.29.30133"):
        for name in ("cl.exe", "mspdbsrv.exe"):
            put(studio / "VC/Tools/MSVC" / version / "bin/Hostx64/x64" / name, program)
    put(wine.drive_c / "Kits/10.0.22621.0/um/Windows.h")

    old = programs / "Microsoft Visual Studio 12.0/VC"
    put(old / "vcvarsall.bat", VCVARSALL_2013)
    put(old / "bin/amd64/vcvars64.bat")
    put(old / "bin/amd64/cl.exe", program)
    key, folder = r"HKLM\SOFTWARE\Wow6432Node\Microsoft\VisualStudio\SxS\VC7", "Microsoft Visual Studio 12.0"
    wine.run("reg", "add", key, "/v", "12.0", "/d", f"C:\\Program Files (x86)\\{folder}\\VC\\", "/f")
