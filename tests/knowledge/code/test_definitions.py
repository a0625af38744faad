from contextlib import closing

import pytest

from chaos.config.home import Home
from chaos.domain.redaction.masking import Masker
from chaos.knowledge.code.definitions import definitions
from chaos.knowledge.code.outline import passages
from chaos.knowledge.code.repository import Repository
from tests.support.installation import write

TYPESCRIPT = """\
export class Store<T> {
  private onSave = async (item: T): Promise<void> => {
    this.items.push(item)
  }
  async load<K extends keyof T>(
    key: K,
    fallback: () => T = make(),
  ): Promise<T> {
    const sizes = this.items.map((item) => item.size)
  }
}
export const pick = <T,>(
  items: T[],
): T => items[0]
const retry = function (times: number) {}
export interface Options { depth: number }
"""
TSX = """\
export const Panel = memo(({ title }: Props) => {
  const onClose = useCallback(() => hide(), [])
  return <b onClick={() => onClose()}>{title}</b>
})
"""
JAVASCRIPT = """\
class View {
  draw = () => {}
}
View.prototype.hide = function () {}
module.exports = {
  start: async () => {},
  *walk(tree) {},
}
"""
PYTHON = '''\
class Store:
    HELP = """
def example():
"""
    @cached(
        size=1,
    )
    async def load[T](
        self,
    ): ...
'''
SAMPLES = {
    "a.ts": (TYPESCRIPT, "Store Store.onSave Store.load pick retry Options"),
    "a.tsx": (TSX, "Panel Panel.onClose"),
    "a.js": (JAVASCRIPT, "View View.draw hide start walk"),
    "a.py": (PYTHON, "Store Store.load"),
    "a.go": ("package a\ntype (\n\tSet[T any] struct{}\n)\nfunc (s *Set[T]) Add(\n\tv T,\n) {}\n", "Set Add"),
    "a.rs": ("impl<T> Show for Set<T> {\n    pub const fn add<'a>(\n    ) where T: Eq {}\n}\n", "Set Set.add"),
    "A.java": ("class A {\n  @Override\n  <T> Map<T, T> load(\n    int a) {}\n  A() {}\n}\n", "A A.load A.A"),
    "a.c": ("typedef struct {\n int n;\n} pool;\nstatic char **\nsplit(int a,\n int b)\n{\n}\nint f();", "pool split"),
    "a.cpp": ("template <class T>\nT &a::Set<T>::get(\n) const {}\nclass B {\n ~B() {}\n};\n", "get B B.~B"),
    "A.cs": ("namespace N;\nclass A {\n  public Task<T> Load<T>(\n    int a) => Get<T>(a);\n}\n", "A A.Load"),
    "a.kt": ("object A {\n    suspend fun <T> List<T>.load(\n        a: Int,\n    ) = 1\n}\n", "A A.load"),
    "a.php": ("<?php\ntrait A {\n  public static function &load(\n    $a\n  ) {}\n}\n", "A A.load"),
    "a.rb": ("class Shop::Cart\n  def self.load a\n  end\n  def empty?\n  end\nend\n", "Cart Cart.load Cart.empty?"),
    "other.swift": ("func load(a: Int) {\n}\n", "load"),
    "broken.go": ('<<<<<<< ]]] ((( "\nfunc load( {{ ]] ,,, ))) ]]\n', "load"),
    "macro.c": ("int load(\n int a) {\n" + " step(a);\n" * 20 + " EACH(a, struct b *) }\n", "load"),
}


def symbols(folder, files):
    write(folder, files)
    parsed = zip(files.items(), definitions(folder, list(files)), strict=True)
    return {path: [p.symbol for p in passages(text, found) if p.defines] for (path, text), found in parsed}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return symbols(tmp_path_factory.mktemp("samples"), {path: text for path, (text, _) in SAMPLES.items()})


@pytest.mark.parametrize("path", SAMPLES)
def test_every_definition_is_found_and_nothing_else(found, path):
    assert found[path] == SAMPLES[path][1].split()


def test_a_report_leads_to_an_arrow_function_in_a_class_field(tmp_path):
    write(tmp_path / "product", {"store.ts": TYPESCRIPT})
    with closing(Repository(tmp_path / "product", Home(tmp_path / "home"), Masker())) as repository:
        hit = repository.search("TypeError\n    at onSave (/app/store.ts:3:16)")[0]
    assert (hit.line, hit.symbol) == (3, "Store.onSave")


def test_code_after_a_definition_is_not_part_of_it(tmp_path):
    text = "function a() {\nflat()\n}\nstart()\n"
    write(tmp_path, {"a.js": text})
    [parsed] = definitions(tmp_path, ["a.js"])
    assert [(passage.line, passage.symbol) for passage in passages(text, parsed)] == [(1, "a"), (4, "")]


def test_a_file_that_stops_the_parser_costs_only_its_own_tree(tmp_path, caplog):
    # The grammar searches the rest of the file for the end of each of these comments.
    files = {"slow.js": "function first() {\n}\n" + "/* " * 40_000, "a.ts": TYPESCRIPT}
    assert symbols(tmp_path, files) == {"slow.js": ["first"], "a.ts": SAMPLES["a.ts"][1].split()}
    assert "slow.js" in caplog.text


def test_deep_nesting_and_minified_code_give_short_symbols(tmp_path):
    files = {"deep.js": "function f() {\n" * 500 + "}" * 500, "min.js": "function a(){};" * 5000}
    found = symbols(tmp_path, files)
    assert (len(found["deep.js"]), found["deep.js"][-1], found["min.js"]) == (500, "f.f.f.f.f.f.f.f", ["a"])
