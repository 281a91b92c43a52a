"""A bundle's pages as Markdown, with the pictures that they show."""

import re
import shutil
from pathlib import Path
from urllib.parse import quote, unquote

import nh3
from markdown_it import MarkdownIt
from markdownify import markdownify

from sharedtask.importing.bundle import Bundle
from sharedtask.importing.writing import free_name
from sharedtask.phases.settings import PICTURES
from sharedtask.reading.problems import UnreadableError
from sharedtask.reading.text import decode

_PICTURE = re.compile(r"(!\[[^\]\n]*\]\()([^)\s]+)")
_markdown = MarkdownIt("js-default", {"html": True})


def as_markdown(text: str, is_html: bool = False) -> str:
    """The site shows HTML as text, so any that a page has is cleaned and converted."""
    if not is_html:
        tokens = [each for block in _markdown.parse(text) for each in (block, *(block.children or ()))]
        if not any(token.type.startswith("html_") for token in tokens):
            return text.strip()
        text = _markdown.render(text)
    cleaned = nh3.clean(
        text,
        clean_content_tags={"script", "style", "title", "iframe"},
        url_schemes={"http", "https", "mailto"},
        # A space would end the address in Markdown.
        attribute_filter=lambda _, name, value: (
            value.replace(" ", "%20") if name in ("src", "href") else value
        ),
    )
    converted = markdownify(cleaned, heading_style="ATX", bullets="-", table_infer_header=True)
    return re.sub(r"\n\s*\n", "\n\n", converted).strip()


class Pages:
    def __init__(self, bundle: Bundle, campaign: Path, notes: list[str]) -> None:
        self._bundle, self._folder, self._notes = bundle, campaign / "pages", notes
        self._names: set[str] = set()
        self._folder.mkdir()

    def write(self, title: str, text: str) -> str:
        """Gives its path in the campaign. The site names a page by its first heading."""
        title = " ".join(title.split())
        name = free_name(title, self._names, "page")
        self._names.add(name)
        text = re.sub(rf"(?i)\A#+ +\**{re.escape(title)}\**[ \t]*(\n+|\Z)", "", text)
        (self._folder / f"{name}.md").write_text(f"# {title}\n\n{text}\n", encoding="utf-8")
        return f"pages/{name}.md"

    def convert(self, title: str, written: str) -> str | None:
        path = self._bundle.find(written)
        if path is None or not path.is_file():
            self._notes.append(f"The page {written} is not in the bundle.")
            return None
        try:
            text = decode(path.read_bytes())
        except UnreadableError:
            text = path.read_text(encoding="cp1252", errors="replace")
            self._notes.append(f"The page {written} is not in UTF-8, so check its accents.")
        # Codabench reads every page as Markdown, so a file called .html may be that.
        is_html = path.suffix.lower() in (".html", ".htm") and text.lstrip().startswith("<")
        text = _PICTURE.sub(
            lambda found: found[1] + self._picture(found[2], path), as_markdown(text, is_html)
        )
        return self.write(title or path.stem, text)

    def _picture(self, address: str, page: Path) -> str:
        path = self._bundle.find(unquote(address), page.parent) or self._bundle.find(unquote(address))
        if path is None or not path.is_file() or path.suffix.lower() not in PICTURES:
            note = f"The page {page.name} shows pictures that are not in the bundle. Put them beside it."
            if not address.startswith("data:") and note not in self._notes:
                self._notes.append(note)
            return address
        name = "-".join(path.relative_to(self._bundle.root).parts)
        shutil.copyfile(path, self._folder / name)
        return quote(name)
