"""The shell on a terminal. Expected values are computed by the queries, so that the echo of a query never matches."""

import time

import pexpect
import pytest
from client import BINARY, environment
from sales import BY_REGION, DAILY

UP, LEFT = "\x1b[A", "\x1b[D"
ENDLESS = "SELECT sum(hash(a.id + b.id + c.id)) FROM sales a, sales b, sales c;"


class Terminal:
    def __init__(self, folder):
        variables = {name: value for name, value in environment().items() if not name.startswith("XDG_")}
        variables |= {"HOME": str(folder.parent), "TERM": "xterm"}
        self.child = pexpect.spawn(BINARY, [str(folder)], env=variables, encoding="utf-8", timeout=15)
        self.expect = self.child.expect

    def enter(self, keys):
        # A line editor turns the terminal's echo off while it reads, which tells that it is ready whatever its prompt.
        assert self.child.waitnoecho()
        self.child.send(f"{keys}\r")

    def quit(self):
        assert self.child.waitnoecho()
        self.child.sendeof()
        self.expect(pexpect.EOF)
        self.child.close()
        return self.child.exitstatus


@pytest.fixture
def open_terminal(tmp_path):
    terminals = []

    def start():
        terminals.append(Terminal(tmp_path / "lake"))
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.child.close(force=True)


def test_statement_spans_lines_and_lines_can_be_edited(open_terminal):
    terminal = open_terminal()
    terminal.enter("SELECT 1111")
    terminal.enter(f"* ;{LEFT}7")
    terminal.expect("7777")
    assert terminal.quit() == 0


def test_error_does_not_end_the_shell(open_terminal):
    terminal = open_terminal()
    terminal.enter("SELECT error('bad' || 'ness');")
    terminal.expect("badness")
    terminal.enter("SELECT 1111 * 7;")
    terminal.expect("7777")


def test_history_recalls_statements_in_this_process_and_the_next(open_terminal):
    terminal = open_terminal()
    for keys in ("SELECT 1111 * 7;", UP):
        terminal.enter(keys)
        terminal.expect("7777")
    terminal.quit()
    terminal = open_terminal()
    terminal.enter(UP)
    terminal.expect("7777")


def test_long_statement_shows_progress_and_ctrl_c_cancels_only_it(shop, open_terminal):
    terminal = open_terminal()
    terminal.enter("SET VARIABLE kept = 1111;")
    terminal.enter(ENDLESS)
    terminal.expect(r"\d ?%")
    terminal.child.sendintr()
    terminal.expect("(?i)cancel|interrupt")
    terminal.enter("SELECT getvariable('kept') * 7;")
    terminal.expect("7777")


def test_ctrl_c_at_the_prompt_discards_the_statement(open_terminal):
    terminal = open_terminal()
    terminal.enter("SELECT 'never closed")
    time.sleep(0.3)  # The terminal drops input that is still unread when Ctrl-C comes.
    terminal.child.sendintr()
    time.sleep(0.3)
    terminal.enter("SELECT 1111 * 7;")
    terminal.expect("7777")


def test_footer_gives_time_reflection_and_share_skipped(shop, open_terminal):
    shop.lake.run(DAILY, "CREATE TABLE halves PARTITION BY (half) AS SELECT i, i % 2 AS half FROM range(1000) r(i)")
    terminal = open_terminal()
    terminal.enter(f"{BY_REGION};")
    terminal.expect(r"(?=[^\n]*\d ?m?s\b)[^\n]*daily")
    terminal.enter("SELECT sum(i) FROM halves WHERE half = 1;")
    terminal.expect(r"\b50(\.0+)? ?%")
    terminal.enter("SELECT max(i * 3) FROM halves;")
    terminal.expect("no reflection")
    terminal.enter("DELETE FROM halves WHERE i % 3 = 0;")
    terminal.expect("written")
    terminal.enter("OPTIMIZE TABLE halves;")
    terminal.expect(r"1 row[^·\n]* · [\d.]+ m?s\r?\n")


def test_prompt_shows_the_reference_in_use(lake, open_terminal):
    lake.run("CREATE BRANCH etl/daily", "CREATE TAG v1")
    terminal = open_terminal()
    terminal.expect("lake@main> ")
    for kind, name in [("BRANCH", "etl/daily"), ("TAG", "v1")]:
        terminal.enter(f"USE {kind} {name};")
        terminal.expect(f"lake@{name}> ")
