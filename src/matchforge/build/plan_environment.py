"""The environment that every step of a plan runs in, with its ccache settings."""

import re

from matchforge.archives.write import EPOCH
from matchforge.build.config import BuildConfig
from matchforge.build.header_list import HEADER_LIST
from matchforge.build.placeholders import TOOLS, WORK, marked, with_placeholders
from matchforge.files import hash_data
from matchforge.spec.template import Context, render
from matchforge.spec.toolchain import PYTHON
from matchforge.toolchain.components import LockedComponent
from matchforge.toolchain.environment import Environment, environment
from matchforge.toolchain.portable_msvc import MSVC

# A setting such as `CXX={{ recipe }}/wrapper` or `-DCMAKE_C_COMPILER={{ src }}/cc`.
_COMPILER_IN_WORK = r"(\b(CC|CXX|CUDACXX)|_COMPILER(:\w+)?)=\{\{\s*(src|recipe|build|stage|work)\b"


def plan_environment(
    config: BuildConfig, components: tuple[LockedComponent, ...], context: Context
) -> Environment:
    """Combine the fixed defaults, the toolchain's variables and the target's. The later ones win."""
    toolchain = environment(components, config.context, marked(TOOLS), marked(MSVC))
    from_target = {name: render(value, context) for name, value in config.spec.env.items()}
    from_specs = {**toolchain.variables, **from_target}
    variables = {
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TMP", "TEMP"), f"{WORK}/tmp"),
        "LC_ALL": "C.UTF-8",
        "TZ": "UTC",
        "SOURCE_DATE_EPOCH": str(EPOCH),
        "PYTHONPATH": f"{WORK}/site",
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "PYTHONNOUSERSITE": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PIP_NO_INDEX": "1",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "GIT_CEILING_DIRECTORIES": "<base>",
        "CMAKE_BUILD_PARALLEL_LEVEL": "<jobs>",
        "CCACHE_DIR": "<ccache>",
        "CCACHE_BASEDIR": "<base>",
        "CCACHE_NOHASHDIR": "1",
        # Toolchains share headers by hard links. Installing one renews their ctime, which is no change.
        "CCACHE_SLOPPINESS": "include_file_ctime",
        "CCACHE_STATSLOG": f"{WORK}/ccache.stats",
        "CCACHE_COMPILERCHECK": compiler_check(config, components),
        **{name: with_placeholders(value) for name, value in from_specs.items()},
    }
    if "CCACHE_DEPEND" in variables:
        extra_files = [f"{WORK}/{HEADER_LIST}"]
        if variables.get("CCACHE_EXTRAFILES"):
            extra_files.append(variables["CCACHE_EXTRAFILES"])
        separator = ";" if config.builds_on_windows else ":"
        variables["CCACHE_EXTRAFILES"] = separator.join(extra_files)
    else:  # The direct mode would miss a new header that comes earlier in the include path.
        variables["CCACHE_NODIRECT"] = "1"
    path = tuple(map(with_placeholders, toolchain.path))
    libraries = tuple(map(with_placeholders, toolchain.libraries))
    return Environment(variables, path, libraries)


def compiler_check(config: BuildConfig, components: tuple[LockedComponent, ...]) -> str:
    """The value of CCACHE_COMPILERCHECK, which says how ccache tells compilers apart.

    It is a hash of the locked tools where possible, as a compiler's bytes may hold the directory that it is
    in. All tools count, since any may be the compiler or its assembler. Otherwise it is "content".
    """
    has_compiler = any(component.spec.env.keys() & {"CC", "CXX", "CUDACXX"} for component in components)
    from_installer = not config.msvc.found and any(component.spec.visual_studio for component in components)
    if not has_compiler or from_installer or _names_own_compiler(config):
        return "content"
    tools = [component.folder for component in components if component.name != PYTHON]
    return f"string:{hash_data([tools, config.installed_tools])[:16]}"


def _names_own_compiler(config: BuildConfig) -> bool:
    """Whether the compiler is a file in the work directory, which no lock of a tool describes."""
    settings = [f"{name}={value}" for name, value in config.spec.env.items()]
    for step in config.spec.steps.values():
        settings += [f"{name}={value}" for name, value in step.env.items()]
        settings += [str(argument) for argument in step.run]
        settings += [f"{name}={getattr(define, 'value', define)}" for name, define in step.defines.items()]
    return any(re.search(_COMPILER_IN_WORK, setting) for setting in settings)
