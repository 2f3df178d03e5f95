-- Runs as the user of DATABASE_URL before every migration, and leaves the session as the owner.
DO $$
DECLARE
    name text;
    -- From version 16 on, a member cannot always become the role.
    needed text := CASE WHEN current_setting('server_version_num')::int < 160000 THEN 'MEMBER' ELSE 'SET' END;
BEGIN
    FOREACH name IN ARRAY ARRAY['changegraph_owner', 'changegraph_app'] LOOP
        -- Roles belong to the whole cluster, so our lock does not keep other databases out.
        BEGIN
            IF to_regrole(name) IS NULL THEN
                EXECUTE format('CREATE ROLE %I', name);
            END IF;
        EXCEPTION WHEN duplicate_object OR unique_violation THEN
        END;
        IF NOT pg_has_role(name, needed) THEN
            EXECUTE format('GRANT %I TO CURRENT_USER', name);
        END IF;
    END LOOP;
    IF to_regnamespace('changegraph') IS NULL THEN
        CREATE SCHEMA changegraph AUTHORIZATION changegraph_owner;
    END IF;
END $$;

SET ROLE changegraph_owner;
SET search_path = changegraph;
