import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import COIN_BOXES


@pytest.fixture
def proxy(server):
    """A reverse proxy on another port, which forwards the host as a Space's does."""

    class Forwarder(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name: value for name, value in self.headers.items() if name != "Host"}
            upstream = http.client.HTTPConnection(server.url.removeprefix("http://"))
            upstream.request(
                self.command, self.path, body, headers | {"X-Forwarded-Host": self.headers["Host"]}
            )
            reply = upstream.getresponse()
            self.send_response(reply.status)
            for name, value in reply.getheaders():
                if name != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            while chunk := reply.read1():
                self.wfile.write(chunk)

        do_GET = do_POST = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Forwarder) as running:
        running.block_on_close = False
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def test_counting_and_links_use_the_proxys_address(visit, proxy, server, coins):
    visitor, requests = visit(proxy), []
    visitor.page.on("request", lambda request: requests.append(request.url))
    visitor.upload(coins)
    visitor.drag(*COIN_BOXES[1])
    assert visitor.count() == 24
    visitor.press("Share")
    visitor.press("Create a link")
    link = visitor.page.get_by_label("Link").input_value()
    assert link.startswith(f"{proxy}/?share=")
    assert visit(link).count() == 24
    assert not [url for url in requests if url.startswith(server.url)]
