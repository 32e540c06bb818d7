-- What the other steps share. Each table stays empty unless an option fills it.
create temp macro control_number(id) as 'DOC' || lpad(id::varchar, 10, '0');

-- The families that have an item which meets --where.
create temp table matching (family_id bigint);

-- The documents that the earlier exports of the chain delivered and did not withdraw.
create temp table standing (item_id bigint, match_key blob, fingerprint ubigint);

-- What became of each native that was tried. `reason` and `detail` go to the log of exceptions.
create temp table natives (item_id bigint, link text, form text, severity text, reason text, detail text);

-- The families whose bytes are to be had neither from their own place nor from an identical copy.
create temp table unavailable (family_id bigint);
