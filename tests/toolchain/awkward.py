"""Text that every shell would like to expand or run, and a toolchain that sets it."""

import json

from support.sample import write

ONE_LINE = "it's $HOME $(id) `id` 100% %PATH% a&b|c ^<d> \\"
TEXT = f'{ONE_LINE} "quoted" ‘curly’ 项目\nsecond line'
SHOW = "import json, os, sys; print(json.dumps(dict(argv=sys.argv[1:], env=dict(os.environ))))"


def toolchain(project, system, value):
    odd = {
        "write": {"bin/tool.bat": "@echo %1"},
        "path": ["bin"],
        "libraries": ["bin"],
        "env": {"ODD": value},
    }
    spec = {"os": system, "compiler": "gcc", "pythons": ["3.12"], "components": {"odd": odd}}
    write(project / "pipelines/toolchains/odd.yaml", json.dumps(spec, ensure_ascii=False))
