"""Runs `mirrorlake serve` on loopback, and calls it as a user's program would."""

import http.client
import json
import signal
import ssl
import subprocess
import threading
import time
from contextlib import closing
from urllib.parse import urlsplit

import client
from client import BINARY, TIMEOUT, environment


class HttpError(Exception):
    def __init__(self, status, body):
        super().__init__(f"{status}: {body}")
        self.status = status
        self.message = body.get("errorMessage", "")


def until(probe):
    """What `probe` returns, once that is true."""
    deadline = time.monotonic() + TIMEOUT
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


class Rest:
    """One user's calls. `check` gets the method, the path, the status and the body of each answer."""

    def __init__(self, url, token=None, check=None, certificate=None):
        self.url, self.token, self.check, self.certificate = url, token, check, certificate

    def connect(self):
        address = urlsplit(self.url)
        if address.scheme == "http":
            return http.client.HTTPConnection(address.netloc, timeout=TIMEOUT)
        trust = ssl.create_default_context(cafile=self.certificate)
        return http.client.HTTPSConnection(address.netloc, timeout=TIMEOUT, context=trust)

    def call(self, method, path, body=None, headers=None):
        """The answer's JSON, or its text. Bytes are sent as they are."""
        own = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        with closing(self.connect()) as connection:
            text = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
            connection.request(method, path, text, own | (headers or {}))
            response = connection.getresponse()
            answer = response.read().decode()
        if response.getheader("Content-Type") == "application/json":
            answer = json.loads(answer)
        if self.check:
            self.check(method, path, response.status, answer)
        if response.status >= 400:
            raise HttpError(response.status, answer)
        return answer

    def get(self, path):
        return self.call("GET", path)

    def post(self, path, body=None):
        return self.call("POST", path, body)

    def sql(self, *statements, **options):
        """The answer to the last statement."""
        return self.post("/api/v1/query", {"sql": ";\n".join(statements)} | options)

    def rows(self, *statements, **options):
        return [tuple(row) for row in self.sql(*statements, **options)["rows"]]

    def value(self, *statements, **options):
        ((value,),) = self.rows(*statements, **options)
        return value


class Server:
    """Its lake must have no admin yet, unless `password` is that of the user admin."""

    def __init__(self, folder, *flags, password=None, check=None, certificate=None):
        self.folder, self.password = client.opened(folder), password
        command = [BINARY, "serve", folder, "--port", "0", "--flight-port", "0", *map(str, flags)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment())
        watchdog = threading.Timer(TIMEOUT, self.process.kill)
        watchdog.start()
        try:
            self.greeting = [self.process.stdout.readline() for _ in range(2 if password else 3)]
            *first, self.url, self.flight_url = (line.split()[-1] for line in self.greeting)
            self.password = password or first[0]
            self.anybody = Rest(self.url, None, check, certificate)
            self.admin = self.log_in("admin", self.password)
        except BaseException:
            self.process.kill()
            raise
        finally:
            watchdog.cancel()
        self.sql = self.admin.sql

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        """Raises if the process crashed, even while ending."""
        self.process.send_signal(signal.SIGTERM)
        try:
            self.process.wait(TIMEOUT)
        finally:
            self.process.kill()
            self.process.stdout.close()
        assert self.process.returncode == 0, f"the server ended with status {self.process.returncode}"

    def log_in(self, name, password):
        token = self.anybody.post("/apiv2/login", {"userName": name, "password": password})["token"]
        return Rest(self.url, token, self.anybody.check, self.anybody.certificate)

    def user(self, name, role):
        """Its password is its name and "-secret"."""
        self.sql(f"CREATE USER IF NOT EXISTS {name} PASSWORD '{name}-secret' ROLE {role}")
        return self.log_in(name, f"{name}-secret")
