"""Serves a preview on loopback, and tells open pages when to reload."""

import json
import mimetypes
import zlib
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote, urlsplit

from imsyn.core.problems import Failure, error
from imsyn.site.serving.preview import Preview

_LOOPBACK_NAMES = ("127.0.0.1", "localhost")
_UNRENDERED = (
    b'<!doctype html><html lang="en"><meta charset="utf-8"><title>Not built</title>'
    b"<body><p>This page can&rsquo;t be built.</p></body>"
)


class Server(ThreadingHTTPServer):
    def __init__(self, preview: Preview, port: int) -> None:
        self.preview = preview
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as cause:
            raise Failure(
                error(f"can't listen on port {port}: {cause.strerror}", "Choose another with --port.")
            ) from None


class _Handler(BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:
        # A web page elsewhere could point its own name at this address, and read the drafts.
        if self.headers.get("Host", "").partition(":")[0].lower() not in _LOOPBACK_NAMES:
            self.send_error(HTTPStatus.MISDIRECTED_REQUEST)
            return
        request = urlsplit(self.path)
        with suppress(ConnectionError):
            if request.path == "/_news":
                self.send_news(parse_qs(request.query).get("seen", [""])[0])
            else:
                self.send_file(unquote(request.path).lstrip("/"))

    do_HEAD = do_GET

    def send_file(self, path: str) -> None:
        preview = self.server.preview
        version = preview.version
        url = path + "index.html" if path.endswith("/") or not path else path
        content, status = preview.fetch(url), HTTPStatus.OK
        if content is None and preview.fetch(f"{url}/index.html") is not None:
            self.send(HTTPStatus.FOUND, b"", {"Location": f"/{quote(url)}/"})
            return
        if isinstance(content, Path):
            content = _read_if_there(content)
        elif content and url.endswith(".html"):
            content = _with_live_script(content, version)
        if content is None:
            missing = None if preview.has_page(url) else preview.fetch("404.html")
            content = _with_live_script(missing if isinstance(missing, bytes) else _UNRENDERED, version)
            url, status = "404.html", HTTPStatus.NOT_FOUND
        kind = mimetypes.guess_type(url)[0] or (
            "text/plain" if url.endswith((".yaml", ".jsonl")) else "application/octet-stream"
        )
        self.send(
            status, content, {"Content-Type": f"{kind}; charset=utf-8" if kind.startswith("text/") else kind}
        )

    def send_news(self, seen: str) -> None:
        """Held open for a while, until there is something that the page has not seen."""
        preview = self.server.preview

        def news() -> dict[str, object]:
            problems = [{"severity": each.severity, "text": str(each)} for each in preview.problems()]
            problems.sort(key=lambda problem: problem["severity"])
            mark = f"{preview.version}-{zlib.crc32(repr(problems).encode())}"
            return {"mark": mark, "version": preview.version, "problems": problems[:100]}

        with preview.changed:
            preview.changed.wait_for(lambda: news()["mark"] != seen, timeout=20)
            body = json.dumps(news()).encode()
        self.send(HTTPStatus.OK, body, {"Content-Type": "application/json"})

    def send(self, status: HTTPStatus, body: bytes, headers: dict[str, str]) -> None:
        self.send_response(status)
        common = {
            "Content-Length": str(len(body)),
            "Cache-Control": "no-store",
            "Cross-Origin-Resource-Policy": "same-origin",
        }
        for name, value in (headers | common).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def _read_if_there(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except OSError:
        return None


def _with_live_script(page: bytes, version: str) -> bytes:
    script = Path(__file__).with_name("live.js").read_bytes()
    if b"</body>" not in page:  # a notebook's own template may leave it out
        page += b"</body>"
    return page.replace(
        b"</body>", b'<script data-version="%s">%s</script></body>' % (version.encode(), script)
    )
