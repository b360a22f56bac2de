SELECT "NAME" AS "$1", "SENDER" AS "$2", "FEED" AS "$3", "EPOCH" AS "$4", "BUNDLE_NUMBER" AS "$5", "BUNDLE_ID" AS "$6", "KIND" AS "$7" FROM "APP"."SYNCH_LEDGER" WHERE ("KIND" = 'table' OR "KIND" = 'slice' OR "KIND" = 'newer' OR "KIND" = 'format')
/
SELECT "NAME" AS "$1", "SENDER" AS "$2", "FEED" AS "$3", "EPOCH" AS "$4", "BUNDLE_NUMBER" AS "$5", "BUNDLE_ID" AS "$6", "KIND" AS "$7" FROM "APP"."SYNCH_LEDGER" WHERE (("KIND" IN ('created', 'script', 'skipped', 'steps', 'view', 'partitions', 'merged', 'unadopted')) AND ("SENDER" = 'hq') AND ("FEED" = 'main'))
/
SELECT "NAME" AS "$1", "SENDER" AS "$2", "FEED" AS "$3", "EPOCH" AS "$4", "BUNDLE_NUMBER" AS "$5", "BUNDLE_ID" AS "$6", "KIND" AS "$7" FROM "APP"."SYNCH_LEDGER" WHERE (("KIND" = 'position') AND ("NAME" = 'hq/main'))
/
SELECT "NAME" AS "$1", "SENDER" AS "$2", "FEED" AS "$3", "EPOCH" AS "$4", "BUNDLE_NUMBER" AS "$5", "BUNDLE_ID" AS "$6", "KIND" AS "$7" FROM "APP"."SYNCH_LEDGER" WHERE ("KIND" = 'ddl')
/
SELECT "NAME" AS "$1", "SENDER" AS "$2", "FEED" AS "$3", "EPOCH" AS "$4", "BUNDLE_NUMBER" AS "$5", "BUNDLE_ID" AS "$6", "KIND" AS "$7" FROM "APP"."SYNCH_LEDGER" WHERE (("KIND" = 'bundle') AND ("NAME" = 'hq/main/ID'))
/
SELECT "NAME" AS "$1", "DETAIL" AS "$2" FROM "APP"."SYNCH_LEDGER" WHERE (("KIND" = 'structure') AND ("SENDER" = 'hq') AND ("FEED" = 'main'))
/
SET TRANSACTION ISOLATION LEVEL READ COMMITTED
/
DELETE FROM "APP"."SYNCH_LEDGER" WHERE (("KIND" = 'position') AND ("NAME" = 'hq/main')) AND ("BUNDLE_ID" = 'ID')
/
INSERT INTO "APP"."SYNCH_LEDGER" ("KIND", "NAME", "SENDER", "FEED", "EPOCH", "BUNDLE_NUMBER", "BUNDLE_ID", "APPLIED_UTC") VALUES ('position', 'hq/main', 'hq', 'main', 1, 2, 'ID', TO_TIMESTAMP('NOW', 'SYYYY-MM-DD HH24:MI:SS.FF9'))
/
-- in a second session
SELECT o.object_name FROM all_objects o JOIN all_tab_cols c ON c.owner = o.owner AND c.table_name = o.object_name
WHERE o.owner = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') AND o.object_type = 'TABLE' AND o.temporary = 'Y'
  AND o.created < SYSDATE - 1 AND c.column_name = 'SYNCH$SCRATCH'
/
-- in a second session
CREATE GLOBAL TEMPORARY TABLE "APP"."staff_D" ("ID" NUMBER(10,0), "SYNCH$SCRATCH" CHAR(1)) ON COMMIT DELETE ROWS
/
-- in a second session
CREATE INDEX "SYNCH$C943E5817FA25629B973" ON "APP"."staff_D" ("ID")
/
-- binds 1 of: NullInt64
INSERT INTO "APP"."staff_D" ("ID") VALUES (:1)
/
-- in a second session
CREATE GLOBAL TEMPORARY TABLE "APP"."store_D" ("ID" NUMBER(10,0), "SYNCH$SCRATCH" CHAR(1)) ON COMMIT DELETE ROWS
/
-- in a second session
CREATE INDEX "SYNCH$041BD619C3EA869F5670" ON "APP"."store_D" ("ID")
/
-- binds 1 of: NullInt64
INSERT INTO "APP"."store_D" ("ID") VALUES (:1)
/
-- in a second session
CREATE GLOBAL TEMPORARY TABLE "APP"."staff_G" ("ID" NUMBER(10,0), "SYNCH$N" NUMBER(19,0), "SYNCH$SCRATCH" CHAR(1)) ON COMMIT DELETE ROWS
/
-- in a second session
CREATE INDEX "SYNCH$70F6082A6F3E5F2E53A2" ON "APP"."staff_G" ("ID")
/
INSERT INTO "APP"."staff_G" ("ID", "SYNCH$N") SELECT t."ID", ROWNUM FROM "APP"."staff_D" s JOIN "APP"."STAFF" t ON t."ID" = s."ID" WHERE (NOT (1 = 0))
/
-- in a second session
CREATE GLOBAL TEMPORARY TABLE "APP"."store_G" ("ID" NUMBER(10,0), "SYNCH$N" NUMBER(19,0), "SYNCH$SCRATCH" CHAR(1)) ON COMMIT DELETE ROWS
/
-- in a second session
CREATE INDEX "SYNCH$221E92665B214769C99F" ON "APP"."store_G" ("ID")
/
INSERT INTO "APP"."store_G" ("ID", "SYNCH$N") SELECT t."ID", ROWNUM FROM "APP"."store_D" s JOIN "APP"."STORE" t ON t."ID" = s."ID" WHERE (NOT (1 = 0))
/
SELECT s."ID" AS "$1" FROM "APP"."store_G" s JOIN "APP"."STORE" t ON t."ID" = s."ID" FOR UPDATE WAIT 60
/
SELECT s."ID" AS "$1" FROM "APP"."store_G" s JOIN "APP"."STORE" t ON t."ID" = s."ID" JOIN "APP"."STAFF" c ON t."ID" = c."STORE" WHERE NOT EXISTS (SELECT 1 FROM "APP"."staff_G" x WHERE x."ID" = c."ID") GROUP BY s."ID" FETCH FIRST 100 ROWS ONLY
/
SELECT s."ID" AS "$1" FROM "APP"."staff_G" s JOIN "APP"."STAFF" t ON t."ID" = s."ID" FOR UPDATE WAIT 60
/
SELECT s."ID" AS "$1" FROM "APP"."staff_G" s JOIN "APP"."STAFF" t ON t."ID" = s."ID" JOIN "APP"."STORE" c ON t."ID" = c."MANAGER" WHERE NOT EXISTS (SELECT 1 FROM "APP"."store_G" x WHERE x."ID" = c."ID") GROUP BY s."ID" FETCH FIRST 100 ROWS ONLY
/
SET CONSTRAINTS ALL DEFERRED
/
SAVEPOINT synch_step
/
DELETE FROM "APP"."STORE" WHERE ("ID") IN (SELECT "ID" FROM "APP"."store_G" s)
/
SAVEPOINT synch_step
/
DELETE FROM "APP"."STAFF" WHERE ("ID") IN (SELECT "ID" FROM "APP"."staff_G" s)
/
SET CONSTRAINTS ALL IMMEDIATE
/
DELETE FROM "APP"."SYNCH_LEDGER" WHERE (("KIND" = 'position') AND ("NAME" = 'hq/main')) AND ("BUNDLE_ID" = 'ID')
/
INSERT INTO "APP"."SYNCH_LEDGER" ("KIND", "NAME", "SENDER", "FEED", "EPOCH", "BUNDLE_NUMBER", "BUNDLE_ID", "APPLIED_UTC") VALUES ('position', 'hq/main', 'hq', 'main', 1, 3, 'ID', TO_TIMESTAMP('NOW', 'SYYYY-MM-DD HH24:MI:SS.FF9'))
/
DELETE FROM "APP"."SYNCH_LEDGER" WHERE ("KIND" = 'created') AND ("NAME" = 'hq/main/ID')
/
INSERT INTO "APP"."SYNCH_LEDGER" ("KIND", "NAME", "SENDER", "FEED", "EPOCH", "BUNDLE_NUMBER", "BUNDLE_ID", "APPLIED_UTC") VALUES ('created', 'hq/main/ID', 'hq', 'main', 1, 3, 'ID', TO_TIMESTAMP('NOW', 'SYYYY-MM-DD HH24:MI:SS.FF9'))
/
SELECT "NAME" AS "$1", "SENDER" AS "$2", "FEED" AS "$3", "EPOCH" AS "$4", "BUNDLE_NUMBER" AS "$5", "BUNDLE_ID" AS "$6", "KIND" AS "$7" FROM "APP"."SYNCH_LEDGER" WHERE (("KIND" = 'bundle') AND ("NAME" = 'hq/main/ID'))
/
INSERT INTO "APP"."SYNCH_LEDGER" ("KIND", "NAME", "SENDER", "FEED", "EPOCH", "BUNDLE_NUMBER", "BUNDLE_ID", "APPLIED_UTC") VALUES ('bundle', 'hq/main/ID', 'hq', 'main', 1, 3, 'ID', TO_TIMESTAMP('NOW', 'SYYYY-MM-DD HH24:MI:SS.FF9'))
/
COMMIT
/
-- in a second session
DROP TABLE "APP"."staff_D" PURGE
/
-- in a second session
DROP TABLE "APP"."store_D" PURGE
/
-- in a second session
DROP TABLE "APP"."staff_G" PURGE
/
-- in a second session
DROP TABLE "APP"."store_G" PURGE
/
