"""What an item's key was made of, as the published tables show it."""

from duckdb import DuckDBPyConnection

from firstin.audit.lookup import Row, fetch
from firstin.settings import RECIPES, Settings

# By the field's name in a recipe. `details` is in no recipe's list, and in every key.
_FIELDS = """
    select
        coalesce(sent_at::varchar || ' UTC', sent_stand_in) as sent,
        received_at::varchar || ' UTC' as received,
        message_id as "message-id",
        from_key as "from",
        to_key as "to",
        cc_key as cc,
        bcc_key as bcc,
        subject_key as subject,
        body_digest as body,
        attachments_digest as attachments,
        details_digest as details
    from email_fields
    where item_id = $id
"""


def matter_recipe(connection: DuckDBPyConnection) -> str:
    return str(fetch(connection, "select recipe from matter_summary")[0]["recipe"])


def normal_fields(connection: DuckDBPyConnection, item: Row) -> Row:
    """Empty for what is not an email."""
    rows = fetch(connection, _FIELDS, id=item["item_id"]) if item["kind"] == "email" else []
    return {name: value or None for name, value in rows[0].items()} if rows else {}


def recipe_used(item: Row, recipe: str) -> str:
    """The matter's, unless the email lacks what that relies on in place of content. keyed_items.sql decides this."""
    fields = Settings(recipe=recipe).recipe_fields
    lacks = ("sent" in fields and not item["sent_at"]) or ("message-id" in fields and not item["edrm_mih"])
    return "standard" if lacks and not {"body", "attachments"}.intersection(fields) else recipe


def key_fields(item: Row, recipe: str) -> tuple[str, ...]:
    """The fields that count for an email. None does if it was not read in full."""
    if item["kind"] != "email" or item["status"] != "ok":
        return ()
    used = recipe_used(item, recipe)
    return (*(RECIPES.get(used) or used.split(",")), "details")


def key_basis(item: Row, recipe: str) -> str:
    if item["kind"] == "file" and item["hash_mode"] == "metadata":
        return "its place, size and time: it was not read (hash mode metadata), and so matches nothing"
    if item["kind"] == "file" and item["hash_mode"] == "partial":
        return "a sample of its bytes (hash mode partial)"
    if item["kind"] == "file" and item["md5"]:
        return "all its bytes"
    if item["status"] != "ok":
        if item["md5"]:
            return "its bytes: it was not read in full, and so matches only a byte-identical file"
        return "its id: it was not read in full, and so matches nothing"
    if item["kind"] == "file":
        return "its id: it has no bytes of its own"
    if item["kind"] != "email":
        return f"all that a person sees in the {item['kind']}"
    used = recipe_used(item, recipe)
    return f"the recipe {used}" + ("" if used == recipe else f", as it lacks what the recipe {recipe} relies on")
