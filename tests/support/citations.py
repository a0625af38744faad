"""A citation check that knows a few files of 50 lines and one issue, and has read a changelog and a manual."""

from chaos.domain.citations import Citations
from chaos.domain.evidence import Issue
from chaos.knowledge.code.paths import Paths

ODD_PATHS = [
    "app/(shop)/cart/page.tsx",
    "app/[slug]/page.tsx",
    "app/[[...all]]/(.)photo/page.tsx",
    "routes/+page.svelte",
    "routes/users.$id.tsx",
    "routes/users.index.$id.tsx",
    "src/v1.x-old/io.py",
    "lib.old copy/io.py",
    "src/c++/io.cc",
    "src/C#/Main.cs",
    "src/__init__.py",
    "pages/_app.tsx",
    "docs/User Guide/first steps.md",
    "docs/what's new, in short.md",
    "文档/安装 说明.md",
    "src/导出/表格.py",
    "src/café.py",
    "{{name}}/a=b.py",
]
PAGE = "https://docs.test/zh/guide/%E5%AE%89%E8%A3%85.html#2-%E9%85%8D%E7%BD%AE"
SEEN = f"""put it in conf/user.toml or export.py
- Retry uploads (#736), :pr:`737`, https://github.com/o/r/pull/738, up/stream#55, https://github.com/up/stream/pull/56
[trusted] 安装 (from {PAGE})
See [setup](../setup/first.md#3-run), https://docs.test/指南/index.md#1-启动 and https://docs.test/a_(b)/c.html.
https://github.com/o/docs/blob/main/guide/proxy.md#L900
  File "old/gone.py", line 8
"""


class Tree(Paths):
    def line_count(self, path):
        return 50


issues = {"12": Issue("12", "title", url="https://github.com/o/r/issues/12")}
said = "my_script.py fails at mine/main.py:33, see https://github.com/a/b/issues/45. Is #99 fixed?"
citations = Citations(Tree(["src/app.py", *ODD_PATHS]), issues.get, SEEN, said, "https://github.com/o/r", (PAGE,))
false_in = citations.false_in
