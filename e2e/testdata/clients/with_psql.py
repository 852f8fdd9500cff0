"""psql: the describe commands, \\copy, \\gdesc, FETCH_COUNT, Ctrl-C and tab completion."""

import os
import pty
import re
import select
import signal
import subprocess
import time

from common import check, version

version("psql", "postgresql-client")
PSQL = ["psql", "-X", "-v", "ON_ERROR_STOP=1"]


def psql(*commands, flags=("-At",), stdin=""):
    done = subprocess.run([*PSQL, *flags, *(f"--command={c}" for c in commands)], input=stdin, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout.splitlines()


def fields(command, *positions):
    return [tuple(line.split("|")[p] for p in positions) for line in psql(command)]


def footer(command):
    """The lines under the table that the command draws."""
    return [line.strip() for line in psql(command, flags=())[3:] if line and " | " not in line]


check(r"\d", ["public|active_customers|view|streamsql", "public|customers|table|streamsql",
              "public|spend|materialized view|streamsql"])(lambda: psql(r"\d"))
check(r"\d table", ["id|integer||not null|", "name|character varying(40)||not null|", "active|boolean|||true",
                    "balance|numeric(10,2)|||", "score|double precision|||", "born|date|||",
                    "seen|timestamp with time zone|||", "photo|bytea|||", "tags|text[]|||", "profile|jsonb|||"])(
    lambda: psql(r"\d customers"))
check(r"\d table, indexes", ["Indexes:", '"orders_pkey" PRIMARY KEY, btree (id, line)',
                             '"orders_by_customer" btree (customer, placed)'])(lambda: footer(r"\d sales.orders"))
check(r"\d index", [("customer", "integer"), ("placed", "timestamp without time zone")])(
    lambda: fields(r"\d sales.orders_by_customer", 0, 1)[:2])
check(r"\d+ table", [("id", ""), ("name", "Full name")])(lambda: fields(r"\d+ customers", 0, -1)[:2])
check(r"\d+ view", True)(lambda: bool(re.search(r"(?i)View definition: SELECT .*name FROM \S*customers WHERE .*active",
                                                " ".join(footer(r"\d+ active_customers")))))
check(r"\d+ materialized view", [("customer", "integer"), ("orders", "bigint"), ("total", "numeric")])(
    lambda: fields(r"\d+ spend", 0, 1))
check(r"\dt", ["public|customers|table|streamsql", "sales|orders|table|streamsql"])(lambda: psql(r"\dt", r"\dt sales.*"))
check(r"\dt+", [("customers", "People who buy")])(lambda: fields(r"\dt+", 1, -1))
check(r"\dv", ["public|active_customers|view|streamsql"])(lambda: psql(r"\dv"))
check(r"\dm", ["public|spend|materialized view|streamsql"])(lambda: psql(r"\dm"))
check(r"\di", [("orders_by_customer", "orders"), ("orders_pkey", "orders")])(lambda: fields(r"\di sales.*", 1, 4))
check(r"\dn", [("public",), ("sales",)])(lambda: [row for row in fields(r"\dn", 0) if row != ("streamsql",)])
check(r"\du", [("streamsql",)])(lambda: fields(r"\du streamsql", 0))
check(r"\df", ["public|with_tax|numeric|amount numeric|func"])(lambda: psql(r"\df"))
check(r"\l", [("streamsql", "streamsql", "UTF8")])(lambda: fields(r"\l", 0, 1, 2))

for command in r"""
    \d+ \da \dA \db \db+ \dc \dC \dd \dD \ddp \dE \des \det \deu \dew \df+ \dfS \dF \dFd \dFp \dFt \dg \di+ \dl \dL
    \dm+ \dn+ \do \dp \dP \drds \dRp \dRs \ds \dS \dT \dTS+ \du+ \dv+ \dx \dX \dy \dconfig""".split():
    check(f"{command} reports no error", [])(lambda: psql(command, flags=("-o", os.devnull)))
check(r"\d catalog", [("oid", "oid"), ("nspname", "name")])(lambda: fields(r"\d pg_namespace", 0, 1)[:2])
check(r"\sf", "RETURN amount * 1.2")(lambda: psql(r"\sf with_tax")[-1])
check(r"\sv", "CREATE OR REPLACE VIEW public.active_customers AS")(lambda: psql(r"\sv active_customers")[0])

CSV = ['1000,1,3,9.99,2025-01-02 03:04:05,"a, ""b"""', "1001,1,3,,,"]
check(r"\copy from", ["COPY 2", '1000|9.99|a, "b"', "1001||"])(lambda: psql(
    r"\copy sales.orders FROM pstdin CSV", "SELECT id, amount, note FROM sales.orders WHERE id >= 1000 ORDER BY id",
    stdin="\n".join(CSV) + "\n"))
check(r"\copy to, csv", ["id,line,customer,amount,placed,note", *CSV])(
    lambda: psql(r"\copy (SELECT * FROM sales.orders WHERE id >= 1000 ORDER BY id) TO pstdout CSV HEADER", flags=("-q",)))
check(r"\copy to, text", ["1\t\\\\x00ff\t{a,\"b c\"}", "2\t\\\\x\t{}", "3\t\\N\t\\N"])(
    lambda: sorted(psql(r"\copy customers (id, photo, tags) TO pstdout", flags=("-q",))))
check(r"\gdesc", ["name|character varying(40)", "balance|numeric(10,2)", "taxed|numeric"])(
    lambda: psql(stdin="SELECT name, balance, with_tax(balance) AS taxed FROM customers \\gdesc\n"))
check("FETCH_COUNT", [str(n) for n in range(1, 101)])(
    lambda: psql("SELECT id FROM sales.orders WHERE id <= 100 ORDER BY id", flags=("-At", "-vFETCH_COUNT=7")))


@check("Ctrl-C", (True, True))
def _():
    child = subprocess.Popen([*PSQL, "-At", "-vVERBOSITY=sqlstate", "-c", "SELECT 1", "-c", "SELECT pg_sleep(6)"],
                             stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    child.stdout.readline()
    time.sleep(0.5)
    start = time.monotonic()
    child.send_signal(signal.SIGINT)
    return "57014" in child.communicate()[1], time.monotonic() - start < 3


def completes(typed, completed):
    """Whether a tab after the typed text makes the completed word appear."""
    terminal, childs = pty.openpty()
    child = subprocess.Popen(["psql", "-X"], stdin=childs, stdout=childs, stderr=childs,
                             env=os.environ | {"TERM": "xterm", "PSQL_HISTORY": os.devnull})

    def shows(text):
        seen = b""
        while text.encode() not in seen and select.select([terminal], [], [], 10)[0]:
            seen += os.read(terminal, 4096)
        return text.encode() in seen

    try:
        return shows("=# ") and os.write(terminal, typed.encode() + b"\t") and shows(completed)
    finally:
        child.kill()
        child.wait()


for typed, completed in [("SELECT * FROM cust", "customers"), ("SELECT * FROM sales.or", "orders"), ("SELECT * FROM spe", "spend"),
                         ("SELECT * FROM customers WHERE bal", "balance"), ("DROP INDEX sales.orders_by", "_by_customer"),
                         ("DROP FUNCTION with_t", "with_tax"), ("SET statement_t", "statement_timeout"), ("DROP SCHEMA sal", "sales")]:
    check(f"completion of {typed}", True)(lambda: completes(typed, completed))

print("done")
