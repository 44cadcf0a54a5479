-- The app's own tables. Every moment is a timestamptz, and becomes a day in one place, so nothing
-- depends on a connection's time zone.

CREATE FUNCTION fillmap.zone() RETURNS text
    LANGUAGE sql IMMUTABLE RETURN 'Asia/Seoul';

CREATE FUNCTION fillmap.day_of(moment timestamptz) RETURNS date
    LANGUAGE sql IMMUTABLE RETURN (moment AT TIME ZONE fillmap.zone())::date;

CREATE TABLE fillmap.users (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    nickname text NOT NULL
);

-- A square of the map. Users fill it by uploading a video there.
CREATE TABLE fillmap.grids (
    id      bigint PRIMARY KEY,
    dong    text NOT NULL,                  -- the neighbourhood
    mission boolean NOT NULL DEFAULT false  -- filling it completes a mission
);

CREATE TABLE fillmap.fills (
    user_id   bigint REFERENCES fillmap.users ON DELETE CASCADE,
    grid_id   bigint REFERENCES fillmap.grids,
    filled_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (user_id, grid_id)
);
CREATE INDEX ON fillmap.fills (grid_id);
CREATE INDEX ON fillmap.fills (filled_at);

CREATE TYPE fillmap.video_status AS ENUM ('processing', 'ready', 'ready_blurred', 'unreadable', 'rejected');

CREATE TABLE fillmap.videos (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id     bigint NOT NULL REFERENCES fillmap.users ON DELETE CASCADE,
    grid_id     bigint NOT NULL REFERENCES fillmap.grids,
    file_name   text NOT NULL,  -- {uuid}-{attempt uuid}.{ext}
    status      fillmap.video_status NOT NULL DEFAULT 'processing',
    uploaded_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON fillmap.videos (user_id);
CREATE INDEX ON fillmap.videos (uploaded_at);

-- The user uploaded on `days` days in a row, up to last_day.
CREATE TABLE fillmap.streaks (
    user_id  bigint PRIMARY KEY REFERENCES fillmap.users ON DELETE CASCADE,
    last_day date NOT NULL,
    days     integer NOT NULL
);
CREATE INDEX ON fillmap.streaks (last_day);

CREATE TABLE fillmap.badges (
    id        integer PRIMARY KEY,
    name      text NOT NULL,
    axis      text NOT NULL,  -- what it counts: see fillmap.progress()
    threshold integer NOT NULL
);

CREATE TABLE fillmap.user_badges (
    user_id  bigint REFERENCES fillmap.users ON DELETE CASCADE,
    badge_id integer REFERENCES fillmap.badges,
    PRIMARY KEY (user_id, badge_id)
);

-- Kept up to date by the app's ranking.
CREATE TABLE fillmap.hot_scores (
    grid_id bigint PRIMARY KEY REFERENCES fillmap.grids,
    score   integer NOT NULL
);
