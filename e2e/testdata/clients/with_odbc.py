"""psqlODBC through pyodbc: catalog functions and parameters.

Autocommit is off, as by default, so the driver wraps each statement in SAVEPOINT and RELEASE.
"""

import os

from common import COLUMNS, ZOE, check, missing, need, orders

pyodbc = need("pyodbc", "python3-pyodbc")
if "PostgreSQL Unicode" not in pyodbc.drivers():
    missing("odbc-postgresql")
connection = pyodbc.connect(f"Driver=PostgreSQL Unicode;Server=127.0.0.1;Port={os.environ['PGPORT']};"
                            "Database=streamsql;Uid=streamsql;BoolsAsChar=0;CommLog=0")
cursor = connection.cursor()


def rows(sql, *parameters):
    return [tuple(row) for row in cursor.execute(sql, *parameters)]


check("tables", [("active_customers", "VIEW"), ("customers", "TABLE"), ("spend", "MATVIEW")])(
    lambda: sorted((t.table_name, t.table_type) for t in cursor.tables(schema="public")))
check("columns", list(zip(COLUMNS, "int4 varchar bool numeric float8 date timestamptz bytea _text jsonb".split())))(
    lambda: [(c.column_name, c.type_name) for c in cursor.columns("customers", schema="public")])
check("column sizes", [(19, 0, 0), (5, 0, 0), (10, 0, 0), (12, 2, 1)])(
    lambda: [(c.column_size, c.decimal_digits, c.nullable) for c in cursor.columns("orders", schema="sales")][:4])
check("primaryKeys", [("id", 1), ("line", 2)])(
    lambda: [(k.column_name, k.key_seq) for k in cursor.primaryKeys("orders", schema="sales")])
check("foreignKeys", [])(lambda: cursor.foreignKeys(foreignTable="orders", foreignSchema="sales").fetchall())
check("statistics", ["customer", "placed"])(
    lambda: [s.column_name for s in cursor.statistics("orders", schema="sales") if s.index_name == "orders_by_customer"])
check("values and parameters", [(*ZOE[:6], ZOE[6].replace(tzinfo=None), ZOE[7])])(lambda: rows(
    f"SELECT {', '.join(COLUMNS[:8])} FROM customers "
    "WHERE id = ? AND name = ? AND active = ? AND balance = ? AND score = ? AND born = ? AND photo = ?", *ZOE[:6], ZOE[7]))


@check("executemany", orders(1000, 5))
def _():
    cursor.executemany("INSERT INTO sales.orders VALUES (?, ?, ?, ?, ?, ?)", orders(1000, 5))
    return rows("SELECT * FROM sales.orders WHERE id >= ? ORDER BY id", 1000)


@check("an error undoes only its statement", [(5,), (0,)])
def _():
    count = "SELECT count(*) FROM sales.orders WHERE id >= 1000"
    try:
        cursor.execute("SELECT 1 / 0")
    except pyodbc.DataError:
        kept = rows(count)
        connection.rollback()
        return kept + rows(count)


print("done")
