import pytest

from chaos.config.home import Home
from chaos.domain.redaction.masking import Masker
from chaos.knowledge.memory.entries import Entry
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.search.engine import Search

ENGLISH = """\
## Change the port
Set `server.port` in `config.yaml`, then restart the service. The default is 8080.

## Back up your data
Run `acme backup` to write all notebooks to one archive.

## Rotate the logs
Set `log.days` in `config.yaml` to the number of days to keep."""
CHINESE = """\
## 修改端口
在 `config.yaml` 中设置 `server.port`，然后重启服务。默认是 8080。

## 备份数据
运行 `acme backup`，把所有笔记本写入一个压缩包。"""


@pytest.fixture(params=["by words", "by meaning"])
def memory(request, tmp_path, embedder):
    home = Home(tmp_path)
    memory = Memory(home, Masker(), Search(home, embedder if request.param == "by meaning" else None))
    memory.put("en", Entry("Guide", ENGLISH, "en/guide.md", "", "trusted"))
    memory.put("zh", Entry("指南", CHINESE, "zh/guide.md", "", "trusted"))
    return memory


@pytest.mark.parametrize(("asked", "source"), [("server.port 在哪改", "zh/guide.md"), ("server.port?", "en/guide.md")])
def test_a_section_in_two_languages_is_shown_once_in_the_askers(memory, asked, source):
    hits = memory.search(asked, "chat")
    assert [hit.source for hit in hits if "server.port" in hit.text] == [hits[0].source] == [source]


def test_a_section_without_a_translation_is_still_found(memory):
    assert "log.days" in memory.search("config.yaml 里的 log.days 是什么", "chat")[0].text
