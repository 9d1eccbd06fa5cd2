"""``polarface serve``."""

import argparse
import signal
import sys
import time
from contextlib import ExitStack, closing, suppress
from importlib.util import find_spec
from pathlib import Path
from threading import Thread

from polarface import models
from polarface.cli import options
from polarface.cli.output import counted, notices_as_lines, say
from polarface.errors import PolarfaceError, UsageError
lazy from polarface.recognizer import Recognizer
lazy from polarface.service import keys
lazy from polarface.service.context import Service
lazy from polarface.service.door.config import read_config
lazy from polarface.service.door.running import Door
lazy from polarface.service.server import Server
lazy from polarface.service.sessions import Sessions
lazy from polarface.sightings import uploads

_SERVE = """\
Serve a gallery over HTTP: CompreFace's API, and a page for the browser.

The gallery is made if it is not there, and other commands can use it
meanwhile. Clients need the API key: POLARFACE_API_KEY, or else the one that is
kept in GALLERY.key. The link that is printed signs one browser in. Others sign
in with the page key, which alone opens the scanned photos, the cameras and the
visits: POLARFACE_PAGE_KEY, or else the one in GALLERY.page-key.

With --config it also watches cameras, keeps a history of their visits, and
announces each by MQTT, where Home Assistant finds it, or by a webhook."""
_NEEDED = "fastapi", "httpx2", "paho", "python_multipart", "uvicorn"
_NETWORK_OPTIONS = "host port tls_cert tls_key send_faces_unencrypted allow_host allow_origin"


def register(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "serve",
        "serve a gallery over HTTP, with a page for the browser",
        _SERVE,
        "people.gallery",
        "people.gallery --config door.toml",
        "people.gallery --host 0.0.0.0 --tls-cert cert.pem --tls-key key.pem",
    )
    options.add(parser, "gallery")
    parser.add_argument(
        "--config", metavar="FILE", help="a TOML file that names cameras, and whom to tell"
    )
    parser.add_argument("--host", default="127.0.0.1", help="the address (default: %(default)s)")
    parser.add_argument(
        "--port", type=int, default=8000, help="0 takes a free one (default: %(default)s)"
    )
    parser.add_argument("--tls-cert", metavar="FILE", help="serve HTTPS with this PEM certificate")
    parser.add_argument("--tls-key", metavar="FILE", help="the certificate's private key")
    parser.add_argument(
        "--send-faces-unencrypted",
        action="store_true",
        help="listen beyond loopback without TLS: faces, names and the key will cross the network "
        "unencrypted",
    )
    parser.add_argument(
        "--allow-host",
        metavar="NAME",
        action="append",
        help="a name by which clients reach the server, as through a proxy; can be repeated",
    )
    parser.add_argument(
        "--allow-origin",
        metavar="ADDRESS",
        action="append",
        help="a website whose pages may call the API, as https://app.example; can be repeated",
    )
    options.add(parser, "--workers", "--false-accept", "--min-face", "--method")
    parser.set_defaults(run=serve)


def serve(arguments: argparse.Namespace) -> int:
    if not all(map(find_spec, _NEEDED)):
        raise UsageError("The server is not installed. Run: pip install 'polarface[serve]'")
    # uvicorn finishes the requests in progress, and then passes the signal on to this handler.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with options.open_recognizer(arguments) as recognizer, notices_as_lines():
        config = None if arguments.config is None else read_config(arguments.config)
        network = options.given(arguments, *_NETWORK_OPTIONS.split())
        settings = options.given(arguments, "workers", "min_face", "false_accept")
        service = Service(recognizer, method_chosen=arguments.method is not None, **settings)
        with closing(Server(**network)) as server, ExitStack() as running:
            key = keys.key_from_environment(exposed=server.exposed)
            key_file = Path(f"{arguments.gallery}.key").expanduser()
            if not recognizer.store.exists():
                recognizer.store.create()
                say(f"Made the empty gallery {arguments.gallery}.")
            recognizer.people()  # a file that is no gallery gets no key beside it
            api_key = key or keys.key_from_file(key_file, exposed=server.exposed)
            page_key, page_key_place = keys.page_key(key_file.with_suffix(".page-key"), api_key)
            access = keys.Access(api_key, Sessions(key_file.with_suffix(".sessions")), page_key)
            door = config and Door(service, config)

            def when_ready() -> None:
                say(f"Serving {arguments.gallery} at {server.url}")
                if door:
                    say(f"Watching {counted(len(door.cameras), 'camera')}.")
                say(f"The API key is in {keys.KEY_VARIABLE if key else key_file}.")
                if page_key_place:
                    say(f"The page key is in {page_key_place}.")
                say("This link signs one browser in, within an hour:")
                say(f"  {server.url}/#sign-in={access.new_link_token()}")
                if door:
                    running.enter_context(door.running())

            if service.models == "missing":
                Thread(target=_wait_for_models, daemon=True).start()
            Thread(target=_keep_expiring, args=[recognizer], daemon=True).start()
            server.run(service, access, door, when_ready)
    return 0


def _keep_expiring(recognizer: Recognizer) -> None:
    """Dropped faces go when their time is up, even if nobody opens the page."""
    while True:
        with suppress(PolarfaceError):  # there is no store, or the next request reports it
            uploads.expire(recognizer.sightings)
        time.sleep(60)


def _wait_for_models() -> None:
    models.wait_for()
    say("The pretrained models have arrived, and are now in use.")
