"""Lakes with their catalog in PostgreSQL and their files on S3."""

import itertools
from pathlib import Path

import client
from pyiceberg.io.pyarrow import PyArrowFileIO


class Sharing:
    """The binary finds its secrets in this process's environment, where `patch` puts them."""

    _numbers = itertools.count()

    def __init__(self, postgres, s3, patch):
        self.postgres, self.s3 = postgres, s3
        patch.setenv("PGPASSWORD", postgres.password)
        patch.setenv("AWS_ACCESS_KEY_ID", s3.key_id)
        patch.setenv("AWS_SECRET_ACCESS_KEY", s3.secret)

    def new_place(self):
        """The URLs of an empty database and an empty prefix."""
        name, server = f"lake{next(self._numbers)}", self.postgres
        server.sql(f"CREATE DATABASE {name}")
        return f"postgresql://{server.user}@{server.host}:{server.port}/{name}", f"s3://{self.s3.bucket}/{name}"

    def run(self, folder, catalog, storage=None, *flags):
        if storage:
            flags = ("--storage", storage, "--s3-endpoint", self.s3.endpoint, *flags)
        return client.shell("share", folder, "--catalog", catalog, *flags)

    def share(self, folder, *arguments):
        run = self.run(folder, *arguments)
        assert run.returncode == 0, run.stderr
        return folder

    def _sizes(self, storage):
        found = self.s3.files.get_file_info([name.removeprefix("s3://") for name in self.s3.listing(storage)])
        return {Path(each.path): each.size for each in found}

    def take_over(self, patch):
        """Makes each new lake that a test opens a shared one."""
        opened = client.opened

        def shared(folder):
            if not Path(folder).exists():
                catalog, storage = self.new_place()
                self.share(folder, catalog, storage)
                client.REMOTE_FILES[folder] = lambda: self._sizes(storage)
            return opened(folder)

        # Without an endpoint, PyIceberg would look for the files at Amazon.
        start, endpoint = PyArrowFileIO.__init__, self.s3.iceberg_properties
        patch.setattr(PyArrowFileIO, "__init__", lambda io, properties=(): start(io, dict(properties) | endpoint))
        patch.setattr(client, "opened", shared)
