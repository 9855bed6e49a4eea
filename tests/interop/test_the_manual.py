"""The pages of the manual whose examples need a server. tests/e2e/test_manual.py runs the others."""

import pytest
from client import Lake, literal
from manual import ORDERS, PAGES, follow, needs_servers


@pytest.fixture
def sources(postgres, s3, jvm, tmp_path):
    postgres.sql("CREATE DATABASE manual")
    postgres.sql("CREATE TABLE customers AS SELECT generate_series(0, 99) AS customer_id", "manual")
    s3.put(f"s3://{s3.bucket}/manual/orders.csv", "id,amount\n1,2.50\n")
    nessie = jvm.nessie(f"file://{tmp_path}/warehouse")
    in_nessie = f"url = '{nessie.url}', warehouse = {literal(nessie.warehouse)}"
    with Lake(tmp_path / "another") as lake:
        lake.run(f"CREATE SOURCE n TYPE nessie ({in_nessie})", "CREATE SCHEMA n.retail")
        lake.run(f"CREATE TABLE n.retail.orders AS {ORDERS}")
    addresses = {
        "host = 'localhost', database = 'shop', user = 'bi'": (
            f"host = '{postgres.host}', port = {postgres.port}, database = 'manual', user = '{postgres.user}'"
        ),
        "path = 's3://bucket/archive', key_id = 'AKIA...'": (
            f"path = 's3://{s3.bucket}/manual', endpoint = '{s3.endpoint}', key_id = '{s3.key_id}'"
        ),
        "url = 'http://localhost:19120/api/v2', warehouse = 'file:///data/warehouse'": in_nessie,
    }
    return addresses, {"SHOP_PASSWORD": postgres.password, "S3_SECRET": s3.secret}


@pytest.fixture
def scaling(spark):
    return {"'sc://spark.example.com:15002/;use_ssl=true'": literal(spark.url)}, {"SPARK_TOKEN": "any"}


@pytest.mark.parametrize("page", list(filter(needs_servers, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, request, tmp_path):
    """The fixture of the page's name gives the addresses and the variables."""
    follow(page, tmp_path, *request.getfixturevalue(page.stem))
