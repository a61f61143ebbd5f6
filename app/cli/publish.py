"""`crossview publish`."""

from typing import Annotated

import typer


def publish(
    space: Annotated[str, typer.Argument(metavar="OWNER/NAME", help="The Space to create or update.")],
    hardware: Annotated[
        str | None, typer.Option(help="Such as l4x1, which costs money. A new Space gets a CPU, or else ZeroGPU.")
    ] = None,
    private: Annotated[bool, typer.Option(help="Make a new Space private.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list the files that would be sent.")] = False,
) -> None:
    """Publish the demo as a Hugging Face Space."""
    from app.workflows.demo import publication as publishing

    print("\n".join(publishing.files()) if dry_run else f"Published {publishing.publish(space, hardware, private)}")
