"""Spark on loopback. One process serves Spark Connect, and runs the SQL that tests give it as a user's Spark would.

With MIRRORLAKE_SPARK_WORKERS=2 it runs on a standalone master with so many workers.
"""

import itertools
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

from servers import DEPS, HOST, Server, free_ports

HOME = DEPS / "spark/python/pyspark"
ENVIRONMENT = {
    "JAVA_HOME": DEPS / "spark/lib/jvm",
    "PYTHONPATH": HOME.parent,
    "SPARK_HOME": HOME,
    "SPARK_LOCAL_IP": HOST,
    "SPARK_SCALA_VERSION": "2.13",
}


class SparkError(Exception):
    pass


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


class Daemon(Server):
    """A master or a worker."""

    stop_signal = signal.SIGTERM

    def __init__(self, folder, role, *arguments):
        self.port, web_port = free_ports(2)
        self.log = folder / f"{self.port}.log"
        self.command = [HOME / "bin/spark-class", f"org.apache.spark.deploy.{role.lower()}.{role}", *arguments]
        self.command += ["--host", HOST, "--port", str(self.port), "--webui-port", str(web_port)]

    def start(self):
        options = {"SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false"}
        self.launch(self.command, lambda: listens(self.port), env=os.environ | ENVIRONMENT | options)


class Spark(Server):
    _numbers = itertools.count()

    def __init__(self, folder, s3):
        self.folder, self.s3, self.log, self.cluster = folder, s3, folder / "log", ExitStack()
        (self.port,) = free_ports(1)
        self.url = f"sc://{HOST}:{self.port}"

    def _start_cluster(self):
        workers = int(os.environ.get("MIRRORLAKE_SPARK_WORKERS", "0"))
        if not workers:
            return "local[2]"
        url = f"spark://{HOST}:{self.cluster.enter_context(Daemon(self.folder, 'Master')).port}"
        for number in range(workers):
            work = ["--cores", "1", "--memory", "2g", "--work-dir", self.folder / f"worker{number}", url]
            self.cluster.enter_context(Daemon(self.folder, "Worker", *work))
        return url

    def start(self):
        s3a = {
            "endpoint": self.s3.endpoint,
            "endpoint.region": self.s3.region,
            "path.style.access": "true",
            "access.key": self.s3.key_id,
            "secret.key": self.s3.secret,
            "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        }
        settings = {f"spark.hadoop.fs.s3a.{name}": value for name, value in s3a.items()} | {
            "spark.master": self._start_cluster(),
            "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
            "spark.connect.grpc.binding.address": HOST,
            "spark.connect.grpc.binding.port": self.port,
            "spark.driver.host": HOST,
            "spark.driver.memory": "2g",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
            "spark.ui.enabled": "false",
            "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
            "spark.sql.shuffle.partitions": 2,
            # An engine's answers must not depend on these.
            "spark.sql.ansi.enabled": "false",
            "spark.sql.session.timeZone": "Asia/Kathmandu",
        }
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": self.folder}
        command = [sys.executable, __file__, json.dumps(settings)]
        self.launch(command, lambda: listens(self.port), env=os.environ | ENVIRONMENT, **options)

    def stop(self):
        if self.process:
            self.process.communicate()
        self.cluster.close()

    def sql(self, *statements):
        """The rows of the last, as tuples of text or None."""
        for statement in statements:
            print(json.dumps(statement), file=self.process.stdin, flush=True)
            answer = json.loads(self.process.stdout.readline())
            if isinstance(answer, str):
                raise SparkError(answer)
        return [tuple(row) for row in answer]

    def running_jobs(self):
        return self.sql(None)

    def catalog(self, server, reference="main"):
        """Gives Spark a server's Iceberg REST catalog, and returns its name."""
        name = f"lake{next(self._numbers)}"
        options = {"type": "rest", "uri": f"{server.url}/iceberg/{reference}", "cache-enabled": "false"}
        options |= {"credential": f"admin:{server.password}"} | self.s3.iceberg_properties
        self.sql(f"SET spark.sql.catalog.{name} = org.apache.iceberg.spark.SparkCatalog")
        self.sql(*(f"SET `spark.sql.catalog.{name}.{option}` = {value}" for option, value in options.items()))
        return name


def serve(settings):
    from pyspark.sql import SparkSession

    session = SparkSession.builder.config(map=settings).getOrCreate()
    for statement in map(json.loads, sys.stdin):
        try:
            if statement is None:
                answer = [[job] for job in session.sparkContext.statusTracker().getActiveJobsIds()]
            else:
                rows = session.sql(statement).collect()
                answer = [[value if value is None else str(value) for value in row] for row in rows]
        except Exception as error:
            answer = str(error)
        print(json.dumps(answer), flush=True)
    session.stop()


if __name__ == "__main__":
    serve(json.loads(sys.argv[1]))
