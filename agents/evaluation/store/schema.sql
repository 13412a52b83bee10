-- The store's present format. Times are epoch milliseconds. `object` is a key of `objects`.
-- It is applied to a new file, and after the migrations, which drop what is to be made anew.

-- How far the store has come.

CREATE TABLE IF NOT EXISTS source (cluster TEXT NOT NULL);

CREATE TABLE IF NOT EXISTS offsets (
    topic TEXT, kafka_partition INTEGER, next_offset INTEGER NOT NULL,
    PRIMARY KEY (topic, kafka_partition)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS cursors (name TEXT PRIMARY KEY, position INTEGER) WITHOUT ROWID;

-- Each object's state, which the state log holds too. All else is worked out from it.

CREATE TABLE IF NOT EXISTS objects (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE);

-- `facts` is a History as JSON, and `place` says which of its scores is the one in `details`.
CREATE TABLE IF NOT EXISTS histories (object INTEGER PRIMARY KEY, place TEXT, facts TEXT);

-- The present score, with its texts. A deleted object has none.
CREATE TABLE IF NOT EXISTS details (
    object INTEGER PRIMARY KEY, title TEXT, publisher TEXT, event BLOB
);

-- Scores that came later, but state an older time. order.py says why they may yet win,
-- which is so even after a deletion.
CREATE TABLE IF NOT EXISTS held_back (
    object INTEGER, place TEXT, title TEXT, publisher TEXT, event BLOB, UNIQUE (object, place)
);

-- The objects whose state has changed since the state log got it.
CREATE TABLE IF NOT EXISTS unlogged (
    change INTEGER PRIMARY KEY AUTOINCREMENT, object INTEGER NOT NULL UNIQUE
);

-- The verdicts.

-- One row, from the settings: what the verdicts go by, for readers that have other settings too.
CREATE TABLE IF NOT EXISTS alert_level (level INTEGER NOT NULL);

CREATE TABLE IF NOT EXISTS verdicts (
    object INTEGER PRIMARY KEY,
    change INTEGER NOT NULL,  -- rises whenever `event` changes
    event TEXT,  -- as it is published. For a deleted object, this and all that follows is null
    fingerprint INTEGER,
    queue TEXT, disciplines TEXT, level INTEGER, value REAL,  -- its list, and its place there
    unraised_alert TEXT,  -- the id of an open alert that is not on its topic
    retry_at INTEGER, retried INTEGER,  -- equal once that retry has been sent
    editorial INTEGER,  -- the score that is paired with the present texts
    reviewed_at INTEGER, audited_at INTEGER
);
CREATE INDEX IF NOT EXISTS verdicts_by_change ON verdicts (change);
CREATE INDEX IF NOT EXISTS verdicts_by_fingerprint ON verdicts (fingerprint);
CREATE INDEX IF NOT EXISTS verdicts_to_retry ON verdicts (retry_at)
    WHERE retry_at IS NOT NULL AND retry_at IS NOT retried;

-- At most one row: what made the newest score.
CREATE TABLE IF NOT EXISTS newest_method (scored_at INTEGER, rater TEXT, rule TEXT);

-- review/

-- One row for each of an entry's disciplines, and one for all (''). The key is the order.
CREATE TABLE IF NOT EXISTS queue (
    object INTEGER, name TEXT, discipline TEXT, level INTEGER, value REAL,
    PRIMARY KEY (name, discipline, level, value, object)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS queue_by_object ON queue (object, name, discipline);

CREATE TABLE IF NOT EXISTS queue_sizes (
    name TEXT, discipline TEXT, n INTEGER NOT NULL, PRIMARY KEY (name, discipline)
) WITHOUT ROWID;

CREATE TRIGGER IF NOT EXISTS enter_queue AFTER INSERT ON queue BEGIN
    INSERT INTO queue_sizes VALUES (new.name, new.discipline, 1)
    ON CONFLICT (name, discipline) DO UPDATE SET n = n + 1;
END;

CREATE TRIGGER IF NOT EXISTS leave_queue AFTER DELETE ON queue BEGIN
    UPDATE queue_sizes SET n = n - 1 WHERE (name, discipline) = (old.name, old.discipline);
    DELETE FROM queue_sizes WHERE (name, discipline, n) = (old.name, old.discipline, 0);
END;

-- The rowid is the entry's object. Trigrams find a word inside a compound.
CREATE VIRTUAL TABLE IF NOT EXISTS queue_search
    USING fts5 (words, tokenize = 'trigram', columnsize = 0);

-- Alerts that are due, and not yet known to be on their topic.
CREATE TABLE IF NOT EXISTS outbox (object INTEGER PRIMARY KEY, alert_id TEXT NOT NULL);

-- agreement/

CREATE TABLE IF NOT EXISTS observations (
    object INTEGER, dimension TEXT, name TEXT, at INTEGER,
    editorial INTEGER, level INTEGER, shadow INTEGER,
    PRIMARY KEY (object, dimension, name)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS observations_by_time ON observations (at);
CREATE INDEX IF NOT EXISTS special_cases ON observations (abs(level - editorial) DESC, at DESC)
    WHERE dimension = 'text' AND name = 'verdict' AND abs(level - editorial) >= 2;

-- For each window, `window_counts` counts the observations from its `start` on.
CREATE TABLE IF NOT EXISTS windows (span INTEGER PRIMARY KEY, start INTEGER NOT NULL);

CREATE TABLE IF NOT EXISTS window_counts (
    span INTEGER, dimension TEXT, name TEXT,
    editorial INTEGER, level INTEGER, shadow INTEGER, n INTEGER NOT NULL,
    PRIMARY KEY (span, dimension, name, editorial, level, shadow)
) WITHOUT ROWID;

CREATE TRIGGER IF NOT EXISTS count_observation AFTER INSERT ON observations BEGIN
    INSERT INTO window_counts
    SELECT span, new.dimension, new.name, new.editorial, new.level, new.shadow, 1
    FROM windows WHERE start <= new.at
    ON CONFLICT (span, dimension, name, editorial, level, shadow) DO UPDATE SET n = n + 1;
END;

CREATE TRIGGER IF NOT EXISTS uncount_observation AFTER DELETE ON observations BEGIN
    UPDATE window_counts SET n = n - 1
    WHERE span IN (SELECT span FROM windows WHERE start <= old.at)
        AND (dimension, name, editorial, level, shadow)
            = (old.dimension, old.name, old.editorial, old.level, old.shadow);
END;

-- The sums of the histories' totals.
CREATE TABLE IF NOT EXISTS totals (name TEXT PRIMARY KEY, n INTEGER NOT NULL) WITHOUT ROWID;

-- copies/

-- One row, from the settings: what the stored vectors and the look-ups go by.
CREATE TABLE IF NOT EXISTS criterion (threshold REAL, embeddings_model TEXT);

-- The objects with an open alert. The last five columns are null until one is placed in a group.
CREATE TABLE IF NOT EXISTS members (
    object INTEGER PRIMARY KEY, name TEXT, fingerprint INTEGER, has_alerted INTEGER,
    threshold REAL, representative INTEGER, cover INTEGER, similarity REAL, closeness REAL
);
CREATE INDEX IF NOT EXISTS members_to_place ON members (has_alerted DESC, object)
    WHERE representative IS NULL;
CREATE INDEX IF NOT EXISTS members_placed ON members (fingerprint, name)
    WHERE representative IS NOT NULL;
CREATE INDEX IF NOT EXISTS members_by_group ON members (representative, closeness, fingerprint);
CREATE INDEX IF NOT EXISTS members_by_cover ON members (cover);

-- The objects that an editor has decided on as they are now. `decision` is a Decision as JSON.
CREATE TABLE IF NOT EXISTS decided (
    object INTEGER PRIMARY KEY, fingerprint INTEGER, is_indexed INTEGER,
    score INTEGER, decided_at INTEGER, decision TEXT
);
CREATE INDEX IF NOT EXISTS decided_copies ON decided (fingerprint, score, decided_at);
CREATE INDEX IF NOT EXISTS decided_to_index ON decided (object) WHERE is_indexed IS NOT 1;

-- One row for each alerted and each decided object. `vector` is null until it has been fetched.
CREATE TABLE IF NOT EXISTS embeddings (
    object INTEGER PRIMARY KEY, fingerprint INTEGER, vector BLOB
);
CREATE INDEX IF NOT EXISTS embeddings_to_fetch ON embeddings (object) WHERE vector IS NULL;

CREATE TABLE IF NOT EXISTS indexed (
    object INTEGER, space INTEGER, keys TEXT, PRIMARY KEY (object, space)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS postings (
    space INTEGER, key INTEGER, object INTEGER, PRIMARY KEY (space, key, object)
) WITHOUT ROWID;

CREATE TRIGGER IF NOT EXISTS post_keys AFTER INSERT ON indexed BEGIN
    INSERT INTO postings SELECT DISTINCT new.space, value, new.object FROM json_each(new.keys);
END;

CREATE TRIGGER IF NOT EXISTS withdraw_keys AFTER DELETE ON indexed BEGIN
    DELETE FROM postings
    WHERE space = old.space AND key IN (SELECT value FROM json_each(old.keys))
        AND object = old.object;
END;
