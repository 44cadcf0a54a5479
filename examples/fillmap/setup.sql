-- The part that needs a superuser. The app itself is an ordinary role.
\set ON_ERROR_STOP on
SET client_min_messages = warning;

CREATE EXTENSION IF NOT EXISTS pg_cron;
CREATE EXTENSION IF NOT EXISTS notify_ext;

CREATE ROLE fillmap LOGIN IN ROLE notify_app, notify_admin;
CREATE SCHEMA fillmap AUTHORIZATION fillmap;
