-- How far each gateway's feed has been imported. A feed is a keyed hash of its URL and user.
CREATE TABLE crumbs.gateway_positions (
    feed     uuid PRIMARY KEY,
    position json NOT NULL
);

UPDATE crumbs.schema_migrations SET dirty = false;
