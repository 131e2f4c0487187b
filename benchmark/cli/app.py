"""Registers the subcommands, in the order in which `bench --help` lists them."""

import typer

from benchmark.cli.audit import audit_command
from benchmark.cli.check import check_command
from benchmark.cli.compare import compare_command
from benchmark.cli.data import fetch_command, list_datasets_command, verify_command
from benchmark.cli.list import list_command
from benchmark.cli.options import SingleValueGroup
from benchmark.cli.predict import predict_command
from benchmark.cli.report import report_command
from benchmark.cli.run import run_command
from benchmark.cli.score import score_command
from benchmark.cli.split import split_command
from benchmark.cli.table import table_command

app = typer.Typer(
    cls=SingleValueGroup,
    help="Benchmark sound classifiers, and find out how much of their accuracy is real.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("run")(run_command)
app.command("report")(report_command)
app.command("compare")(compare_command)
app.command("table")(table_command)
app.command("check")(check_command)
app.command("audit")(audit_command)
app.command("split")(split_command)
app.command("score")(score_command)
app.command("predict")(predict_command)
app.command("list")(list_command)

data_app = typer.Typer(cls=SingleValueGroup, help="Fetch, verify and list data sets.", no_args_is_help=True)
data_app.command("fetch")(fetch_command)
data_app.command("verify")(verify_command)
data_app.command("list")(list_datasets_command)
app.add_typer(data_app, name="data")
