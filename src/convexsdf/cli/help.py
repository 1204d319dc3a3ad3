"""Help as plain text under headings. Drawing it in boxes would take longer than all the rest."""

from typing import Any

from typer.core import TyperCommand


class Command(TyperCommand):
    """A command whose help lists each option under the heading that it names."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            other = "Arguments" if parameter.param_type_name == "argument" else "Other"
            heading = getattr(parameter, "rich_help_panel", None) or other
            if record := parameter.get_help_record(ctx):
                sections.setdefault(heading, []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)
