-- Times are epoch milliseconds. `object` is always a key of `objects`.

-- Where the store stands in Kafka.

CREATE TABLE source (cluster TEXT NOT NULL);

CREATE TABLE offsets (
    topic TEXT, kafka_partition INTEGER, next_offset INTEGER NOT NULL,
    PRIMARY KEY (topic, kafka_partition)
) WITHOUT ROWID;

-- The facts, which are only ever added to. facts.py describes the columns.

CREATE TABLE objects (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE);

CREATE TABLE scores (
    object INTEGER, version_time INTEGER, version_offset INTEGER,
    scored_at INTEGER, kafka_partition INTEGER, kafka_offset INTEGER,
    status TEXT, entered_at INTEGER, content TEXT, level INTEGER, value REAL,
    description_level INTEGER, full_text_level INTEGER, refused INTEGER,
    rater TEXT, rule TEXT, disciplines TEXT, fingerprint INTEGER,
    PRIMARY KEY (object, version_time, version_offset, scored_at, kafka_partition, kafka_offset)
) WITHOUT ROWID;

CREATE TABLE shadow_scores (
    object INTEGER, version_time INTEGER, version_offset INTEGER,
    scored_at INTEGER, kafka_partition INTEGER, kafka_offset INTEGER,
    status TEXT, entered_at INTEGER, content TEXT, level INTEGER, value REAL,
    description_level INTEGER, full_text_level INTEGER, refused INTEGER,
    rater TEXT, rule TEXT, disciplines TEXT, fingerprint INTEGER,
    PRIMARY KEY (object, version_time, version_offset, scored_at, kafka_partition, kafka_offset)
) WITHOUT ROWID;

CREATE TABLE editorial_scores (
    object INTEGER, rated_at INTEGER,
    arrived_at INTEGER, kafka_partition INTEGER, kafka_offset INTEGER,
    score INTEGER, editor TEXT, origin TEXT, content TEXT,
    PRIMARY KEY (object, rated_at, arrived_at, kafka_partition, kafka_offset)
) WITHOUT ROWID;

CREATE TABLE alerts (
    object INTEGER, raised_at INTEGER, alert_id TEXT, cause TEXT,
    PRIMARY KEY (object, alert_id)
) WITHOUT ROWID;

-- Worked out again whenever an object gets a new fact. A deleted object has no rows here.

CREATE TABLE details (object INTEGER PRIMARY KEY, title TEXT, publisher TEXT, event BLOB);

CREATE TABLE standings (
    object INTEGER PRIMARY KEY, status TEXT, level INTEGER, value REAL, content TEXT,
    editorial INTEGER, rated_at INTEGER, alert TEXT, fingerprint INTEGER
);
CREATE INDEX identical_copies ON standings (fingerprint);
CREATE INDEX special_cases ON standings (abs(level - editorial) DESC, rated_at DESC)
    WHERE abs(level - editorial) >= 2;

-- One row for each of an object's disciplines, and one for all (''). The key is the order.
-- Of a group of copies, only the representative is here.
CREATE TABLE queue (
    object INTEGER, name TEXT, discipline TEXT, level INTEGER, value REAL,
    PRIMARY KEY (name, discipline, level, value, object)
) WITHOUT ROWID;
CREATE INDEX queue_by_object ON queue (object);

-- Alerts that are due, and not yet known to be on their topic.
CREATE TABLE outbox (object INTEGER PRIMARY KEY, alert_id TEXT NOT NULL);

CREATE TABLE points (
    object INTEGER, dimension TEXT, name TEXT, at INTEGER,
    editorial INTEGER, level INTEGER, shadow INTEGER,
    PRIMARY KEY (object, dimension, name)
) WITHOUT ROWID;
CREATE INDEX points_by_time ON points (at);

-- Grouping. grouping/folding.py and grouping/groups.py describe the columns.

-- What the stored vectors and the look-ups go by: one row, from the settings.
CREATE TABLE criterion (threshold REAL, embeddings_model TEXT);
INSERT INTO criterion VALUES (1, '');

CREATE TABLE members (
    object INTEGER PRIMARY KEY, name TEXT, fingerprint INTEGER, disciplines TEXT,
    level INTEGER, value REAL, alert_id TEXT, has_alerted INTEGER,
    state TEXT NOT NULL DEFAULT 'waiting',
    threshold REAL, representative INTEGER, cover INTEGER, similarity REAL, closeness REAL
);
CREATE INDEX members_waiting ON members (has_alerted DESC, object) WHERE state = 'waiting';
CREATE INDEX members_by_fingerprint ON members (fingerprint, state);
CREATE INDEX members_by_group ON members (representative, closeness, fingerprint);
CREATE INDEX members_by_cover ON members (cover);

-- The objects whose present texts an editor has scored.
CREATE TABLE decided (object INTEGER PRIMARY KEY, fingerprint INTEGER, is_indexed INTEGER);
CREATE INDEX decided_by_fingerprint ON decided (fingerprint);
CREATE INDEX decided_to_index ON decided (object) WHERE NOT is_indexed;

-- One row for each member and each decided object. `vector` is null until it has been fetched.
CREATE TABLE embeddings (object INTEGER PRIMARY KEY, fingerprint INTEGER, vector BLOB);
CREATE INDEX embeddings_to_fetch ON embeddings (object) WHERE vector IS NULL;

CREATE TABLE indexed (object INTEGER, space INTEGER, keys TEXT, PRIMARY KEY (object, space))
    WITHOUT ROWID;
CREATE TABLE postings (space INTEGER, key INTEGER, object INTEGER, PRIMARY KEY (space, key, object))
    WITHOUT ROWID;

CREATE TRIGGER post_keys AFTER INSERT ON indexed BEGIN
    INSERT INTO postings SELECT DISTINCT new.space, value, new.object FROM json_each(new.keys);
END;

CREATE TRIGGER withdraw_keys AFTER DELETE ON indexed BEGIN
    DELETE FROM postings
    WHERE space = old.space AND key IN (SELECT value FROM json_each(old.keys))
        AND object = old.object;
END;

-- Running counts. For each window, `tallies` counts the points from its `start` on.

CREATE TABLE windows (span INTEGER PRIMARY KEY, start INTEGER NOT NULL);

CREATE TABLE tallies (
    span INTEGER, dimension TEXT, name TEXT,
    editorial INTEGER, level INTEGER, shadow INTEGER, n INTEGER NOT NULL,
    PRIMARY KEY (span, dimension, name, editorial, level, shadow)
) WITHOUT ROWID;

CREATE TRIGGER count_point AFTER INSERT ON points BEGIN
    INSERT INTO tallies
    SELECT span, new.dimension, new.name, new.editorial, new.level, new.shadow, 1
    FROM windows WHERE start <= new.at
    ON CONFLICT (span, dimension, name, editorial, level, shadow) DO UPDATE SET n = n + 1;
END;

CREATE TRIGGER uncount_point AFTER DELETE ON points BEGIN
    UPDATE tallies SET n = n - 1
    WHERE span IN (SELECT span FROM windows WHERE start <= old.at)
        AND (dimension, name, editorial, level, shadow)
            = (old.dimension, old.name, old.editorial, old.level, old.shadow);
END;

-- Counters. A rebuilt store arrives at the same values, so Prometheus sees no step.
CREATE TABLE totals (name TEXT, label TEXT, n INTEGER NOT NULL, PRIMARY KEY (name, label))
    WITHOUT ROWID;

-- What the review page would otherwise have to scan for. Triggers keep it current.

CREATE TABLE queue_sizes (
    name TEXT, discipline TEXT, n INTEGER NOT NULL, PRIMARY KEY (name, discipline)
) WITHOUT ROWID;

-- Trigrams find a word inside a compound. The rowid packs the list (bit 60), the level, the value
-- and the object (the low 32 bits), so matches come in the queue's order with no sorting.
CREATE VIRTUAL TABLE queue_search USING fts5 (words, tokenize = 'trigram', columnsize = 0);

CREATE TRIGGER enter_queue AFTER INSERT ON queue BEGIN
    INSERT INTO queue_sizes VALUES (new.name, new.discipline, 1)
    ON CONFLICT (name, discipline) DO UPDATE SET n = n + 1;
    INSERT INTO queue_search (rowid, words)
    SELECT ((new.name = 'low') << 60) + ((new.level + 2) << 56)
        + ((new.value * 1e6 & 0xFFFFFF) << 32) + object, ' ' || title || ' ' || publisher || ' '
    FROM details WHERE object = new.object AND new.discipline = '';
END;

CREATE TRIGGER leave_queue AFTER DELETE ON queue BEGIN
    UPDATE queue_sizes SET n = n - 1 WHERE (name, discipline) = (old.name, old.discipline);
    DELETE FROM queue_sizes WHERE (name, discipline, n) = (old.name, old.discipline, 0);
    DELETE FROM queue_search WHERE old.discipline = '' AND rowid = ((old.name = 'low') << 60)
        + ((old.level + 2) << 56) + ((old.value * 1e6 & 0xFFFFFF) << 32) + old.object;
END;

-- One row: what made the newest score.
CREATE TABLE newest_method (scored_at INTEGER, rater TEXT, rule TEXT);
INSERT INTO newest_method VALUES (-1, '', '');

CREATE TRIGGER note_method AFTER INSERT ON scores WHEN new.rater != '' BEGIN
    UPDATE newest_method SET (scored_at, rater, rule) = (new.scored_at, new.rater, new.rule)
    WHERE (scored_at, rater, rule) < (new.scored_at, new.rater, new.rule);
END;
