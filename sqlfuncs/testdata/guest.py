"""Load the extension into a read-only database, then call it from a forked child."""

import os
import signal
import sys

import duckdb

duckdb.connect("mine.duckdb").execute("CREATE TABLE p AS SELECT i AS score, i > 4 AS label FROM range(10) r(i)").close()
connection = duckdb.connect("mine.duckdb", read_only=True, config={"allow_unsigned_extensions": True, "threads": 1})
connection.execute(f"LOAD '{sys.argv[1]}'")
QUERY = "SELECT thresher.roc_auc(score, label) FROM p"
print("read-only:", connection.execute(QUERY).fetchall()[0][0], flush=True)
if os.fork() == 0:
    signal.alarm(20)
    try:
        connection.execute(QUERY)
    except duckdb.Error as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
print("parent:", connection.execute(QUERY).fetchall()[0][0])
