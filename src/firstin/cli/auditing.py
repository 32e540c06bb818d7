"""The commands that defend and correct a matter: explain, compare, remove, rename, exclude and verify."""

import sys

from firstin.cli.command import WAIT_SECONDS, Call, Commands, command
from firstin.cli.loading import _count
from firstin.cli.reading import _add_format
from firstin.errors import DONE, FAILED


def register(commands: Commands) -> None:
    parser = command(commands, remove, 'remove acme --custodian "Adler, Ann" --reason "out of scope" --dry-run')
    parser.add_argument("--custodian", metavar="NAME", required=True)
    parser.add_argument("--collection", metavar="NAME", help="only this one of the custodian's")
    parser.add_argument("--reason", metavar="TEXT", required=True, help="for the history")
    parser.add_argument("--dry-run", action="store_true", help="show what would happen, and change nothing")

    parser = command(commands, rename, 'rename acme adler-a "Adler, Ann"')
    parser.add_argument("old", metavar="OLD", help="a custodian")
    parser.add_argument("new", metavar="NEW", help="the right name; if it is another custodian's, the two are merged")

    parser = command(commands, verify, "verify acme", "verify acme --format csv > findings.csv")
    parser.add_argument("--workers", metavar="N", type=_count, help="processes that read (default: one for each core)")
    _add_format(parser)


def remove(call: Call) -> int:
    """Take a custodian or a collection out of the matter, and promote the next copies.

    The evidence itself is not touched.
    """
    from firstin.audit.remove import removal_text, remove
    from firstin.folder import Folder

    removal = remove(Folder(call.matter), WAIT_SECONDS, call.custodian, call.collection, call.reason, call.dry_run)
    print(removal_text(removal))
    return DONE


def rename(call: Call) -> int:
    """Correct a custodian's name, or merge one custodian into another."""
    from firstin.audit.rename import rename, rename_text
    from firstin.folder import Folder

    print(rename_text(rename(Folder(call.matter), WAIT_SECONDS, call.old, call.new)))
    return DONE


def verify(call: Call) -> int:
    """Check the ledger, read the evidence again, and list what is altered or missing.

    The exit status is 0 for a pass and 1 for a fail.
    """
    import duckdb

    from firstin.audit.verify import verdict_text, verification_text, verify
    from firstin.folder import Folder
    from firstin.output import write_rows
    from firstin.progress import say

    result = verify(Folder(call.matter), WAIT_SECONDS, call.workers)
    if call.format == "table":
        if len(result.findings):
            print(verification_text(result), end="\n\n")
        print(verdict_text(result))
    else:
        write_rows(duckdb.from_arrow(result.findings), call.format, sys.stdout)
        say(verdict_text(result))
    return FAILED if len(result.findings) else DONE
