"""pgbench: two clients run a custom script in each protocol mode, and every write must be there afterwards."""

import re
import subprocess

from common import check, version

version("pgbench", "postgresql")
SCRIPT = r"""
\set id :base + :client_id
SELECT customer FROM sales.orders WHERE id = 7 AND line = 1 \gset
BEGIN;
INSERT INTO sales.orders (id, line, customer, amount) VALUES (:id, 1, :customer, 1)
    ON CONFLICT (id, line) DO UPDATE SET amount = orders.amount + excluded.amount;
END;
UPDATE sales.orders SET amount = amount + 0.5 WHERE id = :id;
"""

for base, mode in [(1000, "simple"), (2000, "extended"), (3000, "prepared")]:
    @check(mode, ("", ["50/50"], ["2|37.50"] * 2))
    def _():
        done = subprocess.run(["pgbench", "-n", "-c2", "-t25", "-M", mode, f"-Dbase={base}", "-f-"],
                              input=SCRIPT, capture_output=True, text=True)
        return (done.stderr if done.returncode else "", re.findall(r"actually processed: (\S+)", done.stdout),
                subprocess.check_output(
                    ["psql", "-XAtc", f"SELECT customer, amount FROM sales.orders WHERE id IN ({base}, {base + 1})"],
                    text=True).split())

print("done")
