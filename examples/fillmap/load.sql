-- psql --username fillmap --file load.sql
\set ON_ERROR_STOP on
\encoding UTF8

BEGIN;
\ir schema.sql
\ir accounts.sql
\ir badges.sql
\ir uploads.sql
\ir videos.sql
\ir hot_zones.sql
\ir reminders.sql
\ir weekly.sql
COMMIT;
