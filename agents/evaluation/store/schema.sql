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
    rater TEXT, rule TEXT, disciplines TEXT,
    PRIMARY KEY (object, version_time, version_offset, scored_at, kafka_partition, kafka_offset)
) WITHOUT ROWID;

CREATE TABLE shadow_scores (
    object INTEGER, version_time INTEGER, version_offset INTEGER,
    scored_at INTEGER, kafka_partition INTEGER, kafka_offset INTEGER,
    status TEXT, entered_at INTEGER, content TEXT, level INTEGER, value REAL,
    description_level INTEGER, full_text_level INTEGER, refused INTEGER,
    rater TEXT, rule TEXT, disciplines TEXT,
    PRIMARY KEY (object, version_time, version_offset, scored_at, kafka_partition, kafka_offset)
) WITHOUT ROWID;

CREATE TABLE editorial_scores (
    object INTEGER, rated_at INTEGER,
    arrived_at INTEGER, kafka_partition INTEGER, kafka_offset INTEGER,
    score INTEGER, editor TEXT, origin TEXT,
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
    editorial INTEGER, rated_at INTEGER, alert TEXT
);
CREATE INDEX special_cases ON standings (abs(level - editorial) DESC, rated_at DESC)
    WHERE abs(level - editorial) >= 2;

-- One row for each of an object's disciplines, and one for all (''). The key is the order.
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
