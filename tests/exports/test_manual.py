import re
import shlex
from pathlib import Path

from tests.exports.reading import mail, rows, write

PAGE = (Path(__file__).parents[2] / "docs" / "exports.md").read_text(encoding="utf-8")


def test_commands_of_the_page_run_and_it_names_every_field_and_file(cli, tmp_path):
    cli("add", "acme", write(tmp_path / "laptop", {"1.eml": mail()}), "--custodian", "Adler, Ann")
    for line in re.findall(r"^firstin (export .*)", PAGE, re.MULTILINE):
        cli(*shlex.split(line))
    (row,) = rows(tmp_path / "march", format="xlsx")
    files = [path.name for path in (tmp_path / "volume-2").iterdir()]
    assert [name for name in [*row, *files] if f"`{name}`" not in PAGE] == []
