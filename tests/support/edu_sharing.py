"""A stand-in for edu-sharing's search, by its OpenAPI file and the limits reported for WLO."""

import json
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from operator import itemgetter
from urllib.parse import parse_qs, urlsplit

PATH = "/edu-sharing/rest/search/v1/queries/-home-/mds_oeh/ngsearch"
START = 1_700_000_000_000
EDITOR = {"firstName": "Erika", "lastName": "Mustermann", "mailbox": "erika@example.org"}

_COLUMNS = {"cm:modified": "modified", "cm:created": "created", "sys:node-dbid": "dbid"}
_CRITERIA = {"virtual:time_after_modified": "modified", "virtual:time_after_created": "created"}


def node(id, modified=START, created=START, original=None, text="Ein Arbeitsblatt.", score=None):
    """A node as the API returns it, with an editor's personal data."""
    properties = {
        "cclom:title": [f"Material {original or id}"],
        "cclom:general_description": [text],
        "cm:modified": [str(modified)],
        "cm:created": [str(created)],
        "ccm:metadatacontributer_creator": ["BEGIN:VCARD\nFN:Erika Mustermann\nEND:VCARD"],
    }
    if score is not None:
        properties["ccm:oeh_quality_neutralness"] = [score]
    return {
        "ref": {"repo": "local", "id": id, "archived": False},
        "modifiedAt": datetime.fromtimestamp(modified // 1000, UTC).isoformat(),
        "createdBy": EDITOR,
        "owner": EDITOR,
        "properties": properties,
    } | ({"originalId": original} if original else {})


class Repository:
    """Use it with `with`. `before_reply(parameters)` may change nodes, or return a reply of its
    own as (status, body) or (status, body, headers)."""

    def __init__(self):
        self.entries = {}
        self.hidden = set()
        self.requests = []
        self.before_reply = lambda parameters: None
        self._dbids = count()
        self._lock = threading.RLock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.repository = self
        self._server.handle_error = lambda *_: None  # a client that was killed
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def put(self, id, modified, created=START, indexed=None, **content):
        """`indexed` is the time that the index sorts by, where it lags behind the node."""
        with self._lock:
            known = self.entries.get(id) or {"dbid": next(self._dbids), "created": created}
            shown = node(id, modified, known["created"], **content)
            self.entries[id] = known | {"id": id, "modified": indexed or modified, "node": shown}

    def search(self, parameters, criteria):
        skip, most = int(parameters["skipCount"][0]), int(parameters["maxItems"][0])
        if any(each["property"] not in _CRITERIA for each in criteria):
            return 400, {"error": "DAOValidationException", "message": "Could not find parameter"}
        if skip + most > 10_000:
            return 500, {"error": "DAOException", "message": "all shards failed"}
        with self._lock:
            found = list(self.entries.values())
        for each in criteria:
            column, bound = _CRITERIA[each["property"]], int(each["values"][0])
            found = [entry for entry in found if entry[column] >= bound]
        order = zip(parameters["sortProperties"], parameters["sortAscending"], strict=True)
        for name, ascending in reversed(list(order)):
            found.sort(key=itemgetter(_COLUMNS[name]), reverse=ascending == "false")
        nodes = [
            each["node"] for each in found[skip : skip + most] if each["id"] not in self.hidden
        ]
        pagination = {"total": len(found), "from": skip, "count": len(nodes)}
        return 200, {"nodes": nodes, "pagination": pagination, "facets": [], "ignored": None}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        repository, url = self.server.repository, urlsplit(self.path)
        criteria = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["criteria"]
        parameters = parse_qs(url.query)
        repository.requests.append(self.headers)
        reply = repository.before_reply(parameters) or (
            repository.search(parameters, criteria) if url.path == PATH else (404, {})
        )
        status, body, headers = (*reply, {})[:3]
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
