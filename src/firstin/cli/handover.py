"""The command that hands the result over: export."""

from firstin.cli.command import WAIT_SECONDS, Call, Commands, command
from firstin.errors import DONE, PARTLY_READ


def register(commands: Commands) -> None:
    parser = command(
        commands,
        export,
        "export acme volume-1 --natives",
        "export acme volume-2 --natives --since volume-1",
        """export acme march --custodian "Adler, Ann" --where "family_date >= '2024-03-01'" --format xlsx""",
    )
    parser.add_argument("directory", metavar="DIR", help="a new folder")
    parser.add_argument(
        "--level", metavar="project|custodian|collection|none", default="project", help="default: project"
    )
    parser.add_argument("--format", metavar="dat|csv|xlsx|parquet", default="dat", help="default: dat")
    parser.add_argument("--natives", action="store_true", help="copy each document's bytes too")
    parser.add_argument("--custodian", metavar="NAME", action="append", default=[], help="only theirs; may be repeated")
    parser.add_argument("--where", metavar="SQL", help="only families with an item that meets this condition on items")
    parser.add_argument(
        "--priority",
        metavar="NAME",
        action="append",
        default=[],
        help="deliver their copy; may be repeated, best first",
    )
    parser.add_argument("--since", metavar="DIR", help="the last export: write only what is new, and an overlay")


def export(call: Call) -> int:
    """Write the unique set as a load file for a review platform, with its logs.

    Duplicates are worked out inside the selection, and families stay whole.
    """
    from firstin import exports
    from firstin.folder import Folder
    from firstin.progress import say

    request = exports.Request(
        call.directory, call.level, call.format, call.natives, call.custodian, call.where, call.priority, call.since
    )
    counts = exports.export(Folder(call.matter), WAIT_SECONDS, request)
    natives = f", with {counts['natives']:,} natives," if call.natives else ""
    print(
        f"Exported {counts['documents']:,} documents in {counts['families']:,} families{natives} to {call.directory}."
    )
    if call.since is not None:
        print(f"The overlay updates {counts['updated']:,} earlier documents and withdraws {counts['withdrawn']:,}.")
    print(f"Its logs list {counts['suppressed']:,} suppressed items and {counts['exceptions']:,} exceptions.")
    notes = {
        "not_carried": "values cannot be carried exactly in this format: see not_carried.jsonl.",
        "stand_ins": "families are missing or altered, and were taken from an identical copy: see the exceptions.",
        "replaced": "families are missing or altered, and a duplicate is delivered instead: see the exceptions.",
        "without_native": "documents have no native, because it is missing, altered or unreadable: see the exceptions.",
    }
    for name, note in notes.items():
        if counts[name]:
            say(f"{counts[name]:,} {note}")
    return PARTLY_READ if counts["without_native"] else DONE
