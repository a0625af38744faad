PRAGMA application_id=1128812371;
PRAGMA user_version=1;
BEGIN TRANSACTION;
CREATE TABLE archive_queue (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            file TEXT NOT NULL,
            line TEXT NOT NULL
        );
INSERT INTO "archive_queue" VALUES(14,'qq-group-a7bf1516dd45bba33d6615ff/2026-12-25.jsonl','{"id":14,"time":"2026-12-25T14:27:02.995+00:00","conversation":"0c4428bed432e6b0b730030d","person":"b35ce3f5a968bff69e23eb07","sender":"user 6","text":"How do I stop the beeping?","quote":"","attachments":[],"intent":"question","reply":"I do not know."}');
INSERT INTO "archive_queue" VALUES(15,'qq-group-a7bf1516dd45bba33d6615ff/2026-12-25.jsonl','{"id":15,"time":"2026-12-25T14:27:03.008+00:00","conversation":"0c4428bed432e6b0b730030d","person":"b35ce3f5a968bff69e23eb07","sender":"user 6","text":"Solved it by muting the notification sound","quote":"","attachments":[],"intent":"follow_up","reply":"I do not know."}');
CREATE TABLE bookmarks (
            name TEXT PRIMARY KEY,
            value TEXT NOT NULL
        ) WITHOUT ROWID;
INSERT INTO "bookmarks" VALUES('alerted:question:2','1798208817.3992627');
INSERT INTO "bookmarks" VALUES('alerted:withheld:4cc9b24de04d','1798208821.547228');
INSERT INTO "bookmarks" VALUES('alerting:questions','1798208817.3881607');
INSERT INTO "bookmarks" VALUES('alerting:since','1798208797.2207348');
INSERT INTO "bookmarks" VALUES('digest:through','1798208797.2301748');
INSERT INTO "bookmarks" VALUES('fresh:e64fca617e7ba0ae05a84bdb:1','1798208818.9616778 1798208818.9722311');
INSERT INTO "bookmarks" VALUES('mirror:caught_up','yes');
INSERT INTO "bookmarks" VALUES('mirror:issue:1','1798208793.0');
INSERT INTO "bookmarks" VALUES('mirror:issue:2','1798208819.0');
INSERT INTO "bookmarks" VALUES('mirror:repository','acme/widget');
INSERT INTO "bookmarks" VALUES('mirror:since','1798205220.0');
INSERT INTO "bookmarks" VALUES('wrong:3','1798208818');
CREATE TABLE changes (
            request TEXT NOT NULL REFERENCES requests,
            step INTEGER NOT NULL,
            event TEXT NOT NULL,
            state TEXT NOT NULL,
            actor TEXT NOT NULL,
            at REAL NOT NULL,
            PRIMARY KEY (request, step)
        ) WITHOUT ROWID;
INSERT INTO "changes" VALUES('4cc9b24de04d',0,'start','withheld','chaos',1.79820882103738427159e+09);
INSERT INTO "changes" VALUES('92809cfde8cd',0,'start','offered','chaos',1.79820882136875867841e+09);
INSERT INTO "changes" VALUES('92809cfde8cd',1,'create_issue','creating_issue','qq:3',1.79820882164490151401e+09);
INSERT INTO "changes" VALUES('92809cfde8cd',2,'attempt','creating_issue','chaos',1.79820882182932448387e+09);
INSERT INTO "changes" VALUES('92809cfde8cd',3,'doubt','issue_unknown','chaos',1.79820882187036895747e+09);
INSERT INTO "changes" VALUES('a969fbd121b8',0,'start','offered','chaos',1.79820881986401319508e+09);
INSERT INTO "changes" VALUES('a969fbd121b8',1,'same','joining','qq:4',1.79820882024774503704e+09);
INSERT INTO "changes" VALUES('a969fbd121b8',2,'done','joined','chaos',1.79820882027571105955e+09);
INSERT INTO "changes" VALUES('cc8d96757b62',0,'start','offered','chaos',1.79820880975138974191e+09);
INSERT INTO "changes" VALUES('e7db9a941b86',0,'start','offered','chaos',1.79820881914239764217e+09);
INSERT INTO "changes" VALUES('e7db9a941b86',1,'create_issue','creating_issue','qq:2',1.79820881950432538993e+09);
INSERT INTO "changes" VALUES('e7db9a941b86',2,'attempt','creating_issue','chaos',1.79820881961539912226e+09);
INSERT INTO "changes" VALUES('e7db9a941b86',3,'done','issue_created','chaos',1.79820881965851807598e+09);
CREATE TABLE counters (
            name TEXT PRIMARY KEY,
            count INTEGER NOT NULL,
            expires_at REAL NOT NULL
        ) WITHOUT ROWID;
INSERT INTO "counters" VALUES('alerts question',1,1798210800.0);
INSERT INTO "counters" VALUES('alerts withheld',1,1798210800.0);
INSERT INTO "counters" VALUES('everyone',9,1798243200.0);
INSERT INTO "counters" VALUES('feishu:ou_ann',1,1798210800.0);
INSERT INTO "counters" VALUES('qq:1',4,1798210800.0);
INSERT INTO "counters" VALUES('qq:2',1,1798210800.0);
INSERT INTO "counters" VALUES('qq:3',1,1798210800.0);
INSERT INTO "counters" VALUES('qq:4',1,1798210800.0);
INSERT INTO "counters" VALUES('qq:5',1,1798210800.0);
CREATE TABLE distillations (
            conversation TEXT PRIMARY KEY,
            through_seq INTEGER NOT NULL,
            proposed TEXT
        ) WITHOUT ROWID;
INSERT INTO "distillations" VALUES('0c4428bed432e6b0b730030d',15,'{"chat":"qq-group-a7bf1516dd45bba33d6615ff","lessons":[{"name":"learned-0c4428bed432-6dfabaa600","entry":{"title":"How do I stop the beeping?","text":"Solved it by muting the notification sound","source":"qq group chat","date":"2026-12-25","trust":"unverified","origin":"group","people":[]},"shared":true}],"withdraws":""}');
INSERT INTO "distillations" VALUES('2ccdb68b9481a5ae427d370e',1,NULL);
INSERT INTO "distillations" VALUES('be074046602e3bbf65cd8237',7,NULL);
INSERT INTO "distillations" VALUES('e64fca617e7ba0ae05a84bdb',5,NULL);
CREATE TABLE issues (
            id TEXT PRIMARY KEY,
            issue TEXT NOT NULL,
            revision INTEGER NOT NULL
        );
INSERT INTO "issues" VALUES('1','{"id":"1","title":"Printing hangs on long pages","body":"It never ends.","state":"closed","url":"http://127.0.0.1:33737/acme/widget/issues/1","labels":[],"state_reason":"completed","closed_at":1798208793.0,"released_in":"v1.2.0"}',1798208800077126);
INSERT INTO "issues" VALUES('2','{"id":"2","title":"Please add a dark mode for the settings page","body":"<!-- chaos-request:cbc0abddc840eb7af92a0f405f76d709 -->\n### What the reporter said\n\n```text\nPlease add a dark mode for the settings page\n```\n\n_Filed by Chaos for a user in a chat group._","state":"open","url":"http://127.0.0.1:33737/acme/widget/issues/2","labels":["enhancement"],"state_reason":"","closed_at":null,"released_in":""}',1798208819795285);
CREATE TABLE messages (
            seq INTEGER PRIMARY KEY AUTOINCREMENT,
            chat TEXT NOT NULL,
            conversation TEXT NOT NULL,
            message TEXT NOT NULL,
            received_at REAL NOT NULL,
            state TEXT NOT NULL,
            attempts INTEGER NOT NULL DEFAULT 0,
            intent TEXT,
            reply TEXT
        );
INSERT INTO "messages" VALUES(1,'feishu-group-e33fc97175c3bf9ef3cd723f','2ccdb68b9481a5ae427d370e','{"chat":{"platform":"feishu","account":"cli_chaos","type":"group","id":"oc_users"},"id":"om_f7b9beac19e94d5793ba338de8e42ce0","sender_id":"ou_ann","sender_name":"","text":"export_csv crashes with ValueError: cannot export an empty table","sent_at":1798208809.248,"thread":"om_f7b9beac19e94d5793ba338de8e42ce0","quote":"","context":"","attachments":[],"from_bot":false,"references":"{}"}',1.79820880927355551725e+09,'answered',1,'bug','That is a bug.');
INSERT INTO "messages" VALUES(2,'qq-group-a7bf1516dd45bba33d6615ff','e64fca617e7ba0ae05a84bdb','{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"id":"98c6a115066c458cbcb40541dd743719","sender_id":"1","sender_name":"reporter","text":"Why is the preview window blank?","sent_at":1798208816.3056169,"thread":"","quote":"","context":"","attachments":[],"from_bot":false,"references":""}',1.79820881648938131328e+09,'answered',1,'question','I don''t know the answer: I found nothing in my notes that covers it.

No model was used: this comes from search and rules alone.');
INSERT INTO "messages" VALUES(3,'qq-group-a7bf1516dd45bba33d6615ff','e64fca617e7ba0ae05a84bdb','{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"id":"c41dc074e8cc4e5c8ec56f302d12d335","sender_id":"1","sender_name":"reporter","text":"Solved it by turning off hardware acceleration","sent_at":1798208817.2787397,"thread":"","quote":"","context":"","attachments":[],"from_bot":false,"references":""}',1.79820881732050681114e+09,'answered',1,'follow_up','I don''t know of a tracked issue for this. If you have its number, send it to me.

No model was used: this comes from search and rules alone.');
INSERT INTO "messages" VALUES(4,'qq-group-a7bf1516dd45bba33d6615ff','e64fca617e7ba0ae05a84bdb','{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"id":"6da7dfcdf426465398c820ee0e61138d","sender_id":"1","sender_name":"reporter","text":"/wrong","sent_at":1798208818.8910136,"thread":"","quote":"","context":"","attachments":[],"from_bot":false,"references":""}',1.79820881890394639966e+09,'answered',1,'command','');
INSERT INTO "messages" VALUES(5,'qq-group-a7bf1516dd45bba33d6615ff','e64fca617e7ba0ae05a84bdb','{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"id":"76dd6c7b532d4e7c8ddeee57d421d6c8","sender_id":"1","sender_name":"reporter","text":"/new","sent_at":1798208818.9538743,"thread":"","quote":"","context":"","attachments":[],"from_bot":false,"references":""}',1.79820881896167778964e+09,'answered',1,'command','');
INSERT INTO "messages" VALUES(6,'qq-group-a7bf1516dd45bba33d6615ff','be074046602e3bbf65cd8237','{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"id":"4a3622721f624cf7850b84ca514b1d1f","sender_id":"2","sender_name":"reporter","text":"Please add a dark mode for the settings page","sent_at":1798208819.0220604,"thread":"","quote":"","context":"","attachments":[],"from_bot":false,"references":""}',1.79820881903413105004e+09,'answered',1,'feature','This sounds like a feature request.

I found no known issue or note that matches it.

No model was used: this comes from search and rules alone.');
INSERT INTO "messages" VALUES(7,'qq-group-a7bf1516dd45bba33d6615ff','be074046602e3bbf65cd8237','{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"id":"ee356105244b45b8abfd2baba8e3500d","sender_id":"2","sender_name":"reporter","text":"/issue","sent_at":1798208819.4826105,"thread":"","quote":"","context":"","attachments":[],"from_bot":false,"references":""}',1.79820881949179601664e+09,'answered',1,'command','');
INSERT INTO "messages" VALUES(8,'qq-group-a7bf1516dd45bba33d6615ff','49b0c45fbf552cc2791fbf6d','{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"id":"6429f7f93fc6459b93dc7bebda87e8d8","sender_id":"4","sender_name":"reporter","text":"Please add a dark mode for the settings page","sent_at":1798208819.7258317,"thread":"","quote":"","context":"","attachments":[],"from_bot":false,"references":""}',1.798208819734559536e+09,'answered',1,'feature','This sounds like a feature request.

These known issues may be the same problem:
- #2 Please add a dark mode for the settings page (open) http://127.0.0.1:33737/acme/widget/issues/2

No model was used: this comes from search and rules alone.');
INSERT INTO "messages" VALUES(9,'qq-group-a7bf1516dd45bba33d6615ff','49b0c45fbf552cc2791fbf6d','{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"id":"50d80ef5ed304ec5b74b7c060893b36c","sender_id":"4","sender_name":"reporter","text":"/same","sent_at":1798208820.2095435,"thread":"","quote":"","context":"","attachments":[],"from_bot":false,"references":""}',1.79820882022067713738e+09,'answered',1,'command','');
INSERT INTO "messages" VALUES(10,'qq-group-a7bf1516dd45bba33d6615ff','2cb0621ad426c280b244f5d0','{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"id":"fa7328516c834dfeb6cd1b4439ce3e32","sender_id":"9","sender_name":"reporter","text":"/remember Exports are saved in the Documents folder.","sent_at":1798208820.3440733,"thread":"","quote":"","context":"","attachments":[],"from_bot":false,"references":""}',1.79820882035195851321e+09,'answered',1,'command','');
INSERT INTO "messages" VALUES(11,'qq-direct-0bdf63d1bf9a3c960f0354e5','a0d7623f4846d9e7989376e2','{"chat":{"platform":"qq","account":"","type":"direct","id":"5"},"id":"4a4a05a6a93b420eb0953e39429454ec","sender_id":"5","sender_name":"reporter","text":"There is an SQL injection vulnerability in the login form","sent_at":1798208820.5186632,"thread":"","quote":"","context":"","attachments":[],"from_bot":false,"references":""}',1.79820882056234741209e+09,'answered',1,'bug','This may be a security vulnerability, so I won''t put it in a public issue. Please don''t post more details here, and report it privately as the project''s security policy describes: http://127.0.0.1:33737/acme/widget/security/policy');
INSERT INTO "messages" VALUES(12,'qq-group-a7bf1516dd45bba33d6615ff','7b29a263371416f22ace4b00','{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"id":"b567fa15e375454294cd3c3ed0caa433","sender_id":"3","sender_name":"reporter","text":"导入表格的时候程序崩溃了，报错 IndexError","sent_at":1798208821.097876,"thread":"","quote":"","context":"","attachments":[],"from_bot":false,"references":""}',1.79820882111628174782e+09,'answered',1,'bug','这看起来是个 bug。

没有查到相同的已知问题或资料，原因我还不知道。

本次未使用模型，以上内容仅来自检索和规则。');
INSERT INTO "messages" VALUES(13,'qq-group-a7bf1516dd45bba33d6615ff','7b29a263371416f22ace4b00','{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"id":"7fbd5c8e2041453586f1387e1686aec7","sender_id":"3","sender_name":"reporter","text":"/提交","sent_at":1798208821.5978417,"thread":"","quote":"","context":"","attachments":[],"from_bot":false,"references":""}',1.79820882161885952947e+09,'answered',1,'command','');
INSERT INTO "messages" VALUES(14,'qq-group-a7bf1516dd45bba33d6615ff','0c4428bed432e6b0b730030d','{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"id":"b266cafedd0f482b844ffb2c9c5781d8","sender_id":"6","sender_name":"user 6","text":"How do I stop the beeping?","sent_at":1798208822.980156,"thread":"","quote":"","context":"","attachments":[],"from_bot":false,"references":""}',1.79820882298540830608e+09,'answered',0,'question','I do not know.');
INSERT INTO "messages" VALUES(15,'qq-group-a7bf1516dd45bba33d6615ff','0c4428bed432e6b0b730030d','{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"id":"6a66450e36ea47cfb3b8e2e6bee679a1","sender_id":"6","sender_name":"user 6","text":"Solved it by muting the notification sound","sent_at":1798208823.0032942,"thread":"","quote":"","context":"","attachments":[],"from_bot":false,"references":""}',1.79820882300366926198e+09,'answered',0,'follow_up','I do not know.');
INSERT INTO "messages" VALUES(16,'qq-group-a7bf1516dd45bba33d6615ff','10de5dcd87266cfe2db48fc1','{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"id":"39c0ea1159c04b1eb770f2400acb88a7","sender_id":"7","sender_name":"user 7","text":"thanks","sent_at":1798208823.355024,"thread":"","quote":"","context":"","attachments":[],"from_bot":false,"references":""}',1.79820882335529899599e+09,'waiting',0,NULL,NULL);
CREATE TABLE outbox (
            position INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            channel TEXT NOT NULL,
            conversation TEXT NOT NULL,
            item TEXT NOT NULL,
            state TEXT NOT NULL,
            failures INTEGER NOT NULL DEFAULT 0,
            created_at REAL NOT NULL,
            due_at REAL NOT NULL,
            settled_at REAL,
            request TEXT,
            revision INTEGER NOT NULL
        );
INSERT INTO "outbox" VALUES(1,'b9f03e8834aa4fe09f880192d45df473','feishu','2ccdb68b9481a5ae427d370e','{"to":{"chat":{"platform":"feishu","account":"cli_chaos","type":"group","id":"oc_users"},"conversation":"2ccdb68b9481a5ae427d370e","message_id":"om_f7b9beac19e94d5793ba338de8e42ce0"},"kind":"answer","text":"That is a bug.","mentions":[],"request_id":"","revision":0,"id":"b9f03e8834aa4fe09f880192d45df473"}','sent',0,1.79820880975203204162e+09,1.7982088103995645046e+09,1.7982088098995645046e+09,NULL,0);
INSERT INTO "outbox" VALUES(2,'82f6f9b3e74e45738a6a130b33c13b8c','feishu','2ccdb68b9481a5ae427d370e','{"to":{"chat":{"platform":"feishu","account":"cli_chaos","type":"group","id":"oc_users"},"conversation":"2ccdb68b9481a5ae427d370e","message_id":"om_f7b9beac19e94d5793ba338de8e42ce0"},"kind":"request","text":"Draft A3C5. Nothing has been filed. If you file it, exactly this text is published in acme/widget:\n──────\nExport fails on an empty table\n\nexport_csv crashes with ValueError: cannot export an empty table\n\n### What the reporter said\n\n```text\nexport_csv crashes with ValueError: cannot export an empty table\n```\n\n_Filed by Chaos for a user in a chat group._\n──────\nIt would help to know the steps to reproduce it, what you expected, your version and your system. @ me to add details.\nTo choose, send:\n@me /dev — ask the development bot for a plan\n@me /issue — file the issue\n@me /cancel — cancel","mentions":[],"request_id":"cc8d96757b62","revision":1,"id":"82f6f9b3e74e45738a6a130b33c13b8c"}','sent',0,1.79820880981415867801e+09,1.79820881052010655403e+09,1.79820881002010655403e+09,'cc8d96757b62',1);
INSERT INTO "outbox" VALUES(3,'a996e38529ec41b9a067850a2ff63d84','qq','e64fca617e7ba0ae05a84bdb','{"to":{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"e64fca617e7ba0ae05a84bdb","message_id":"98c6a115066c458cbcb40541dd743719"},"kind":"answer","text":"I don''t know the answer: I found nothing in my notes that covers it.\n\nNo model was used: this comes from search and rules alone.","mentions":[],"request_id":"","revision":0,"id":"a996e38529ec41b9a067850a2ff63d84"}','sent',0,1.79820881719992566104e+09,1.79820881775832533836e+09,1.79820881725832533836e+09,NULL,0);
INSERT INTO "outbox" VALUES(4,'1d27cc1147354dea90ad230b2442617d','qq','qq-group-5de9cc9e13219905072723ff','{"to":{"chat":{"platform":"qq","account":"","type":"group","id":"900"},"conversation":"qq-group-5de9cc9e13219905072723ff","message_id":""},"kind":"notice","text":"❓ Q2 这个问题我答不上来：`Why is the preview window blank?`\n@我并发送 `回答 Q2 答案内容`，我会转告提问者并记住。","mentions":[],"request_id":"","revision":0,"id":"1d27cc1147354dea90ad230b2442617d"}','sent',0,1.7982088174065294266e+09,1.79820881805093264575e+09,1.7982088175509326458e+09,NULL,0);
INSERT INTO "outbox" VALUES(5,'e900b99ffa464a11b75ec18156820bd8','qq','e64fca617e7ba0ae05a84bdb','{"to":{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"e64fca617e7ba0ae05a84bdb","message_id":"c41dc074e8cc4e5c8ec56f302d12d335"},"kind":"answer","text":"I don''t know of a tracked issue for this. If you have its number, send it to me.\n\nNo model was used: this comes from search and rules alone.","mentions":[],"request_id":"","revision":0,"id":"e900b99ffa464a11b75ec18156820bd8"}','sent',0,1.79820881759336948391e+09,1.79820881813508868215e+09,1.79820881763508868224e+09,NULL,0);
INSERT INTO "outbox" VALUES(6,'e0637e89427c4f3a83ec4cf854e11f6a','qq','e64fca617e7ba0ae05a84bdb','{"to":{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"e64fca617e7ba0ae05a84bdb","message_id":"6da7dfcdf426465398c820ee0e61138d"},"kind":"answer","text":"Sorry about that. I''ve marked my last answer as wrong, for the maintainers to see.","mentions":[],"request_id":"","revision":0,"id":"e0637e89427c4f3a83ec4cf854e11f6a"}','sent',0,1.79820881891918563848e+09,1.79820881945007824895e+09,1.79820881895007824899e+09,NULL,0);
INSERT INTO "outbox" VALUES(7,'da3e4ea9f59c4acd92078360469f0d9a','qq','e64fca617e7ba0ae05a84bdb','{"to":{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"e64fca617e7ba0ae05a84bdb","message_id":"76dd6c7b532d4e7c8ddeee57d421d6c8"},"kind":"answer","text":"OK, starting over. What can I help with?","mentions":[],"request_id":"","revision":0,"id":"da3e4ea9f59c4acd92078360469f0d9a"}','sent',0,1.79820881898743677139e+09,1.79820881950748586658e+09,1.7982088190074858665e+09,NULL,0);
INSERT INTO "outbox" VALUES(8,'97b08809813841708a377e8ff7f4748c','qq','be074046602e3bbf65cd8237','{"to":{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"be074046602e3bbf65cd8237","message_id":"4a3622721f624cf7850b84ca514b1d1f"},"kind":"answer","text":"This sounds like a feature request.\n\nI found no known issue or note that matches it.\n\nNo model was used: this comes from search and rules alone.","mentions":[],"request_id":"","revision":0,"id":"97b08809813841708a377e8ff7f4748c"}','sent',0,1.79820881914297032357e+09,1.79820881974836325641e+09,1.7982088192483632565e+09,NULL,0);
INSERT INTO "outbox" VALUES(9,'28819b848e5e4b94b0a41fae6fb710b0','qq','be074046602e3bbf65cd8237','{"to":{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"be074046602e3bbf65cd8237","message_id":"4a3622721f624cf7850b84ca514b1d1f"},"kind":"request","text":"Draft M7K3. Nothing has been filed. If you file it, exactly this text is published in acme/widget:\n──────\nPlease add a dark mode for the settings page\n\n### What the reporter said\n\n```text\nPlease add a dark mode for the settings page\n```\n\n_Filed by Chaos for a user in a chat group._\n──────\n@ me to add details.\nTo choose, send:\n@me /issue — file the issue\n@me /cancel — cancel","mentions":[],"request_id":"e7db9a941b86","revision":1,"id":"28819b848e5e4b94b0a41fae6fb710b0"}','sent',0,1.79820881922234106068e+09,1.79820881975945043567e+09,1.79820881925945043559e+09,'e7db9a941b86',1);
INSERT INTO "outbox" VALUES(10,'6a7ee8844eb14374a0093b99b75ae114','qq','be074046602e3bbf65cd8237','{"to":{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"be074046602e3bbf65cd8237","message_id":"ee356105244b45b8abfd2baba8e3500d"},"kind":"answer","text":"Filing the issue now. I''ll post the link here.","mentions":[],"request_id":"e7db9a941b86","revision":0,"id":"6a7ee8844eb14374a0093b99b75ae114"}','sent',0,1.79820881951016354558e+09,1.79820882005069303515e+09,1.79820881955069303507e+09,'e7db9a941b86',0);
INSERT INTO "outbox" VALUES(11,'d05fddb1cfe7483cb7f2bb8c06e25690','qq','be074046602e3bbf65cd8237','{"to":{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"be074046602e3bbf65cd8237","message_id":"4a3622721f624cf7850b84ca514b1d1f"},"kind":"notice","text":"Filed as #2: http://127.0.0.1:33737/acme/widget/issues/2","mentions":[],"request_id":"e7db9a941b86","revision":0,"id":"d05fddb1cfe7483cb7f2bb8c06e25690"}','sent',0,1.79820881968220186233e+09,1.79820882020817899701e+09,1.7982088197081789971e+09,'e7db9a941b86',0);
INSERT INTO "outbox" VALUES(12,'702d7b9b4485474cac7a33ac2fcbcb30','qq','49b0c45fbf552cc2791fbf6d','{"to":{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"49b0c45fbf552cc2791fbf6d","message_id":"6429f7f93fc6459b93dc7bebda87e8d8"},"kind":"answer","text":"This sounds like a feature request.\n\nThese known issues may be the same problem:\n- #2 Please add a dark mode for the settings page (open) http://127.0.0.1:33737/acme/widget/issues/2\n\nNo model was used: this comes from search and rules alone.","mentions":[],"request_id":"","revision":0,"id":"702d7b9b4485474cac7a33ac2fcbcb30"}','sent',0,1.79820881986451768875e+09,1.79820882046043038372e+09,1.79820881996043038363e+09,NULL,0);
INSERT INTO "outbox" VALUES(13,'096fbadf301e4058a871f0d981c78da8','qq','49b0c45fbf552cc2791fbf6d','{"to":{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"49b0c45fbf552cc2791fbf6d","message_id":"6429f7f93fc6459b93dc7bebda87e8d8"},"kind":"request","text":"Report R6K4 may already be known:\n#2 “Please add a dark mode for the settings page” is open. http://127.0.0.1:33737/acme/widget/issues/2\nIf it is the same, I''ll keep you posted. Nothing is published.\nTo choose, send:\n@me /same — it''s the same problem: add my report\n@me /different — mine is different\n@me /cancel — cancel","mentions":[],"request_id":"a969fbd121b8","revision":1,"id":"096fbadf301e4058a871f0d981c78da8"}','sent',0,1.79820881991818499567e+09,1.79820882048473501208e+09,1.79820881998473501204e+09,'a969fbd121b8',1);
INSERT INTO "outbox" VALUES(14,'9d1e0f54f3cc415dabc9ba34b7a853ad','qq','49b0c45fbf552cc2791fbf6d','{"to":{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"49b0c45fbf552cc2791fbf6d","message_id":"50d80ef5ed304ec5b74b7c060893b36c"},"kind":"answer","text":"Adding your report…","mentions":[],"request_id":"a969fbd121b8","revision":0,"id":"9d1e0f54f3cc415dabc9ba34b7a853ad"}','sent',0,1.79820882025972294811e+09,1.79820882081870508191e+09,1.79820882031870508195e+09,'a969fbd121b8',0);
INSERT INTO "outbox" VALUES(15,'57358b54d08d43fdab05afa3df977d74','qq','49b0c45fbf552cc2791fbf6d','{"to":{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"49b0c45fbf552cc2791fbf6d","message_id":"6429f7f93fc6459b93dc7bebda87e8d8"},"kind":"notice","text":"You''re now following this, and I''ll tell you here when it changes. /unsubscribe stops that.\n#2 “Please add a dark mode for the settings page” is open. http://127.0.0.1:33737/acme/widget/issues/2","mentions":[],"request_id":"a969fbd121b8","revision":0,"id":"57358b54d08d43fdab05afa3df977d74"}','sent',0,1.79820882029031133648e+09,1.79820882083175492285e+09,1.79820882033175492289e+09,'a969fbd121b8',0);
INSERT INTO "outbox" VALUES(16,'29588b9bcbc04131a822bc1f487cf8fb','qq','2cb0621ad426c280b244f5d0','{"to":{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"2cb0621ad426c280b244f5d0","message_id":"fa7328516c834dfeb6cd1b4439ce3e32"},"kind":"answer","text":"Remembered as 23bswizs, shared with every chat: Exports are saved in the Documents folder.\n/forget 23bswizs removes it.","mentions":[],"request_id":"","revision":0,"id":"29588b9bcbc04131a822bc1f487cf8fb"}','sent',0,1.79820882043983960147e+09,1.79820882099945902822e+09,1.79820882049945902827e+09,NULL,0);
INSERT INTO "outbox" VALUES(17,'fe37714ee7af4f94a2ce4e77442d38c5','qq','a0d7623f4846d9e7989376e2','{"to":{"chat":{"platform":"qq","account":"","type":"direct","id":"5"},"conversation":"a0d7623f4846d9e7989376e2","message_id":"4a4a05a6a93b420eb0953e39429454ec"},"kind":"answer","text":"This may be a security vulnerability, so I won''t put it in a public issue. Please don''t post more details here, and report it privately as the project''s security policy describes: http://127.0.0.1:33737/acme/widget/security/policy","mentions":[],"request_id":"","revision":0,"id":"fe37714ee7af4f94a2ce4e77442d38c5"}','sent',0,1.79820882103881621357e+09,1.79820882158145904541e+09,1.79820882108145904546e+09,NULL,0);
INSERT INTO "outbox" VALUES(18,'10bf61c1abc34a37abb9368808864321','qq','7b29a263371416f22ace4b00','{"to":{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"7b29a263371416f22ace4b00","message_id":"b567fa15e375454294cd3c3ed0caa433"},"kind":"answer","text":"这看起来是个 bug。\n\n没有查到相同的已知问题或资料，原因我还不知道。\n\n本次未使用模型，以上内容仅来自检索和规则。","mentions":[],"request_id":"","revision":0,"id":"10bf61c1abc34a37abb9368808864321"}','sent',0,1.79820882137099313739e+09,1.79820882194341325754e+09,1.79820882144341325763e+09,NULL,0);
INSERT INTO "outbox" VALUES(19,'b8e9992965c042ce974bbfdec9411f92','qq','7b29a263371416f22ace4b00','{"to":{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"7b29a263371416f22ace4b00","message_id":"b567fa15e375454294cd3c3ed0caa433"},"kind":"request","text":"草稿 G5C7，还没有提交。提交后，下面的内容会原样发布到 acme/widget：\n──────\n导入表格的时候程序崩溃了，报错 IndexError\n\n### 反馈原文\n\n```text\n导入表格的时候程序崩溃了，报错 IndexError\n```\n\n_由 Chaos 代群聊用户提交。_\n──────\n如果能补充期望结果、版本号、操作系统就更好了。要补充信息，直接 @ 我就行。\n请选择：\n@我 /issue（或 /提交）：提交 issue\n@我 /cancel（或 /取消）：取消","mentions":[],"request_id":"92809cfde8cd","revision":1,"id":"b8e9992965c042ce974bbfdec9411f92"}','sent',0,1.79820882140885043151e+09,1.79820882196409606934e+09,1.7982088214640960693e+09,'92809cfde8cd',1);
INSERT INTO "outbox" VALUES(20,'c29c598998874fc19e0e9c255370276c','qq','qq-group-5de9cc9e13219905072723ff','{"to":{"chat":{"platform":"qq","account":"","type":"group","id":"900"},"conversation":"qq-group-5de9cc9e13219905072723ff","message_id":""},"kind":"notice","text":"🔒 收到一条疑似安全漏洞的反馈，未提供公开提交的选项：`There is an SQL injection vulnerability in the login form`\n查看全文：`chaos requests show 4cc9b24de04d`","mentions":[],"request_id":"","revision":0,"id":"c29c598998874fc19e0e9c255370276c"}','sent',0,1.79820882155441141131e+09,1.79820882208744955068e+09,1.7982088215874495506e+09,NULL,0);
INSERT INTO "outbox" VALUES(21,'a7660d15159c43eca2d4d9e8ecec98c1','qq','7b29a263371416f22ace4b00','{"to":{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"7b29a263371416f22ace4b00","message_id":"7fbd5c8e2041453586f1387e1686aec7"},"kind":"answer","text":"正在提交 issue，好了我把链接发在这里。","mentions":[],"request_id":"92809cfde8cd","revision":0,"id":"a7660d15159c43eca2d4d9e8ecec98c1"}','sent',0,1.79820882165199279786e+09,1.79820882222540974612e+09,1.79820882172540974616e+09,'92809cfde8cd',0);
INSERT INTO "outbox" VALUES(22,'2dc5594ca7fd48958f16c1798ea8eaaf','qq','7b29a263371416f22ace4b00','{"to":{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"7b29a263371416f22ace4b00","message_id":"b567fa15e375454294cd3c3ed0caa433"},"kind":"notice","text":"GitHub 没有给出确认，我不确定 issue 有没有建成。为避免重复，我不会再次提交；我会继续查，查到就把链接发在这里。（编号 G5C7）","mentions":[],"request_id":"92809cfde8cd","revision":0,"id":"2dc5594ca7fd48958f16c1798ea8eaaf"}','waiting',0,1.79820882187262773514e+09,1.79820882187262773514e+09,NULL,'92809cfde8cd',0);
CREATE TABLE platform_notes (
            key TEXT PRIMARY KEY,
            value TEXT NOT NULL,
            expires_at REAL NOT NULL
        ) WITHOUT ROWID;
INSERT INTO "platform_notes" VALUES('attempt:b9f03e8834aa4fe09f880192d45df473','1798208809.8321128',1.80080080983213090895e+09);
INSERT INTO "platform_notes" VALUES('attempt:card-cc8d96757b62','1798208809.999652',1.80080080999967026712e+09);
INSERT INTO "platform_notes" VALUES('card:cc8d96757b62','{"id":"7000000000000000000","step":0,"sequence":0,"sent":true,"lapsed":false}',1.7995048100146701336e+09);
CREATE TABLE releases (
            tag TEXT PRIMARY KEY,
            release TEXT NOT NULL
        );
INSERT INTO "releases" VALUES('v1.2.0','{"tag":"v1.2.0","name":"v1.2.0","url":"http://127.0.0.1:33737/acme/widget/releases/tag/v1.2.0","published_at":1798208793.0,"is_prerelease":false,"numbers":[1]}');
CREATE TABLE requests (
            id TEXT PRIMARY KEY,
            code TEXT NOT NULL,
            chat TEXT NOT NULL,
            reporter TEXT NOT NULL,
            created_at REAL NOT NULL,
            state TEXT NOT NULL,
            step INTEGER NOT NULL,
            record TEXT NOT NULL
        );
INSERT INTO "requests" VALUES('cc8d96757b62','A3C5','feishu-group-e33fc97175c3bf9ef3cd723f','ou_ann',1.7982088096845841408e+09,'offered',0,'{"id":"cc8d96757b62","code":"A3C5","marker":"<!-- chaos-request:113d07f452a5852d1e34d81873ad0a95 -->","origin":{"chat":{"platform":"feishu","account":"cli_chaos","type":"group","id":"oc_users"},"conversation":"2ccdb68b9481a5ae427d370e","message_id":"om_f7b9beac19e94d5793ba338de8e42ce0"},"reporter":"ou_ann","created_at":1798208809.6845841,"state":"offered","report":{"intent":"bug","language":"en","title":"Export fails on an empty table","words":["export_csv crashes with ValueError: cannot export an empty table"],"summary":"export_csv crashes with ValueError: cannot export an empty table","steps":[],"expected":"","version":"","system":"","code":[],"commit":"4435d66550e1113a779ebd5a1991a4532ec42a1a","related":[]},"draft":{"title":"Export fails on an empty table","body":"export_csv crashes with ValueError: cannot export an empty table\n\n### What the reporter said\n\n```text\nexport_csv crashes with ValueError: cannot export an empty table\n```\n\n_Filed by Chaos for a user in a chat group._","labels":["bug"]},"missing":["steps","expected","version","system"],"can_file":true,"can_summon":true,"revision":1,"step":0,"attempted_at":null,"reason":"","issue_id":"","issue_url":"","match":null,"comment":"","considered":[]}');
INSERT INTO "requests" VALUES('e7db9a941b86','M7K3','qq-group-a7bf1516dd45bba33d6615ff','2',1.79820881910865402217e+09,'issue_created',3,'{"id":"e7db9a941b86","code":"M7K3","marker":"<!-- chaos-request:cbc0abddc840eb7af92a0f405f76d709 -->","origin":{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"be074046602e3bbf65cd8237","message_id":"4a3622721f624cf7850b84ca514b1d1f"},"reporter":"2","created_at":1798208819.108654,"state":"issue_created","report":{"intent":"feature","language":"en","title":"Please add a dark mode for the settings page","words":["Please add a dark mode for the settings page"],"summary":"","steps":[],"expected":"","version":"","system":"","code":[],"commit":"4435d66550e1113a779ebd5a1991a4532ec42a1a","related":[]},"draft":{"title":"Please add a dark mode for the settings page","body":"### What the reporter said\n\n```text\nPlease add a dark mode for the settings page\n```\n\n_Filed by Chaos for a user in a chat group._","labels":["enhancement"]},"missing":[],"can_file":true,"can_summon":false,"revision":1,"step":3,"attempted_at":1798208819.614886,"reason":"","issue_id":"2","issue_url":"http://127.0.0.1:33737/acme/widget/issues/2","match":null,"comment":"","considered":["1"]}');
INSERT INTO "requests" VALUES('a969fbd121b8','R6K4','qq-group-a7bf1516dd45bba33d6615ff','4',1.79820881984821915626e+09,'joined',2,'{"id":"a969fbd121b8","code":"R6K4","marker":"<!-- chaos-request:c4bc809abc31c71d25a5fbcf480f1f79 -->","origin":{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"49b0c45fbf552cc2791fbf6d","message_id":"6429f7f93fc6459b93dc7bebda87e8d8"},"reporter":"4","created_at":1798208819.8482192,"state":"joined","report":{"intent":"feature","language":"en","title":"Please add a dark mode for the settings page","words":["Please add a dark mode for the settings page"],"summary":"","steps":[],"expected":"","version":"","system":"","code":[],"commit":"4435d66550e1113a779ebd5a1991a4532ec42a1a","related":["2"]},"draft":{"title":"Please add a dark mode for the settings page","body":"### What the reporter said\n\n```text\nPlease add a dark mode for the settings page\n```\n\n### Related issues\n\n#2\n\n_Filed by Chaos for a user in a chat group._","labels":["enhancement"]},"missing":[],"can_file":true,"can_summon":false,"revision":1,"step":2,"attempted_at":null,"reason":"","issue_id":"2","issue_url":"http://127.0.0.1:33737/acme/widget/issues/2","match":{"topic":"2","stage":"open","title":"Please add a dark mode for the settings page","url":"http://127.0.0.1:33737/acme/widget/issues/2","release":""},"comment":"","considered":["2","1"]}');
INSERT INTO "requests" VALUES('4cc9b24de04d','J2F2','qq-direct-0bdf63d1bf9a3c960f0354e5','5',1.79820882103065371512e+09,'withheld',0,'{"id":"4cc9b24de04d","code":"J2F2","marker":"<!-- chaos-request:30a55a0e7ee1cac608beefe05fe2fa08 -->","origin":{"chat":{"platform":"qq","account":"","type":"direct","id":"5"},"conversation":"a0d7623f4846d9e7989376e2","message_id":"4a4a05a6a93b420eb0953e39429454ec"},"reporter":"5","created_at":1798208821.0306537,"state":"withheld","report":{"intent":"bug","language":"en","title":"There is an SQL injection vulnerability in the login form","words":["There is an SQL injection vulnerability in the login form"],"summary":"","steps":[],"expected":"","version":"","system":"","code":[],"commit":"4435d66550e1113a779ebd5a1991a4532ec42a1a","related":[]},"draft":{"title":"There is an SQL injection vulnerability in the login form","body":"### What the reporter said\n\n```text\nThere is an SQL injection vulnerability in the login form\n```\n\n_Filed by Chaos for a user in a chat group._","labels":["bug"]},"missing":["steps","expected","version","system"],"can_file":true,"can_summon":false,"revision":1,"step":0,"attempted_at":null,"reason":"","issue_id":"","issue_url":"","match":null,"comment":"","considered":[]}');
INSERT INTO "requests" VALUES('92809cfde8cd','G5C7','qq-group-a7bf1516dd45bba33d6615ff','3',1.79820882136520957947e+09,'issue_unknown',3,'{"id":"92809cfde8cd","code":"G5C7","marker":"<!-- chaos-request:43ba1cf0e1f24c0268f04dc9560d751e -->","origin":{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"7b29a263371416f22ace4b00","message_id":"b567fa15e375454294cd3c3ed0caa433"},"reporter":"3","created_at":1798208821.3652096,"state":"issue_unknown","report":{"intent":"bug","language":"zh","title":"导入表格的时候程序崩溃了，报错 IndexError","words":["导入表格的时候程序崩溃了，报错 IndexError"],"summary":"","steps":[],"expected":"","version":"","system":"","code":[],"commit":"4435d66550e1113a779ebd5a1991a4532ec42a1a","related":[]},"draft":{"title":"导入表格的时候程序崩溃了，报错 IndexError","body":"### 反馈原文\n\n```text\n导入表格的时候程序崩溃了，报错 IndexError\n```\n\n_由 Chaos 代群聊用户提交。_","labels":["bug"]},"missing":["expected","version","system"],"can_file":true,"can_summon":false,"revision":1,"step":3,"attempted_at":1798208821.8286648,"reason":"","issue_id":"","issue_url":"","match":null,"comment":"","considered":[]}');
CREATE TABLE runs (
            seq INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
            finished_at REAL NOT NULL,
            run TEXT NOT NULL
        );
INSERT INTO "runs" VALUES(1,1.79820880975184822087e+09,'{"route":"model","model":"first","evidence":{"issues":[],"memory":[],"code":["src/export.py:6"],"skills":[]},"tools":[],"faults":[],"steps":1,"prompt_tokens":100,"cached_tokens":64,"completion_tokens":10,"seconds":0.38736937000066973,"unanswered":false}');
INSERT INTO "runs" VALUES(2,1.79820881719967889779e+09,'{"route":"builtin","model":"","evidence":{"issues":[],"memory":[],"code":[],"skills":[]},"tools":[],"faults":[],"steps":0,"prompt_tokens":0,"cached_tokens":0,"completion_tokens":0,"seconds":0.575850511999306,"unanswered":true}');
INSERT INTO "runs" VALUES(3,1.79820881759308338161e+09,'{"route":"builtin","model":"","evidence":{"issues":[],"memory":[],"code":[],"skills":[]},"tools":[],"faults":[],"steps":0,"prompt_tokens":0,"cached_tokens":0,"completion_tokens":0,"seconds":0.2343999110007644,"unanswered":false}');
INSERT INTO "runs" VALUES(4,1.79820881891952610021e+09,'{"route":"rule","model":"","evidence":{},"tools":[],"faults":[],"steps":0,"prompt_tokens":0,"cached_tokens":0,"completion_tokens":0,"seconds":0.0,"unanswered":false}');
INSERT INTO "runs" VALUES(5,1.79820881898798561092e+09,'{"route":"rule","model":"","evidence":{},"tools":[],"faults":[],"steps":0,"prompt_tokens":0,"cached_tokens":0,"completion_tokens":0,"seconds":0.0,"unanswered":false}');
INSERT INTO "runs" VALUES(6,1.79820881914282584192e+09,'{"route":"builtin","model":"","evidence":{"issues":["1"],"memory":[],"code":[],"skills":[]},"tools":[],"faults":[],"steps":0,"prompt_tokens":0,"cached_tokens":0,"completion_tokens":0,"seconds":0.06028489299933426,"unanswered":false}');
INSERT INTO "runs" VALUES(7,1.79820881951052951816e+09,'{"route":"rule","model":"","evidence":{},"tools":[],"faults":[],"steps":0,"prompt_tokens":0,"cached_tokens":0,"completion_tokens":0,"seconds":0.0,"unanswered":false}');
INSERT INTO "runs" VALUES(8,1.79820881986437344553e+09,'{"route":"builtin","model":"","evidence":{"issues":["2","1"],"memory":[],"code":[],"skills":[]},"tools":[],"faults":[],"steps":0,"prompt_tokens":0,"cached_tokens":0,"completion_tokens":0,"seconds":0.0754466959997444,"unanswered":false}');
INSERT INTO "runs" VALUES(9,1.79820882026042127609e+09,'{"route":"rule","model":"","evidence":{},"tools":[],"faults":[],"steps":0,"prompt_tokens":0,"cached_tokens":0,"completion_tokens":0,"seconds":0.0,"unanswered":false}');
INSERT INTO "runs" VALUES(10,1798208820.44039,'{"route":"rule","model":"","evidence":{},"tools":[],"faults":[],"steps":0,"prompt_tokens":0,"cached_tokens":0,"completion_tokens":0,"seconds":0.0,"unanswered":false}');
INSERT INTO "runs" VALUES(11,1.79820882103860020637e+09,'{"route":"builtin","model":"","evidence":{"issues":["2"],"memory":[],"code":["src/login.py:1"],"skills":[]},"tools":[],"faults":[],"steps":0,"prompt_tokens":0,"cached_tokens":0,"completion_tokens":0,"seconds":0.44592846100022143,"unanswered":false}');
INSERT INTO "runs" VALUES(12,1.79820882136913442615e+09,'{"route":"builtin","model":"","evidence":{"issues":["2"],"memory":[],"code":["src/export.py:6"],"skills":[]},"tools":[],"faults":[],"steps":0,"prompt_tokens":0,"cached_tokens":0,"completion_tokens":0,"seconds":0.1995857359997899,"unanswered":false}');
INSERT INTO "runs" VALUES(13,1.7982088216524493694e+09,'{"route":"rule","model":"","evidence":{},"tools":[],"faults":[],"steps":0,"prompt_tokens":0,"cached_tokens":0,"completion_tokens":0,"seconds":0.0,"unanswered":false}');
CREATE TABLE seen (
            chat TEXT NOT NULL,
            message_id TEXT NOT NULL,
            expires_at REAL NOT NULL,
            PRIMARY KEY (chat, message_id)
        ) WITHOUT ROWID;
INSERT INTO "seen" VALUES('feishu-group-e33fc97175c3bf9ef3cd723f','om_f7b9beac19e94d5793ba338de8e42ce0',1.79838160927343130115e+09);
INSERT INTO "seen" VALUES('qq-direct-0bdf63d1bf9a3c960f0354e5','4a4a05a6a93b420eb0953e39429454ec',1.79838162056223678586e+09);
INSERT INTO "seen" VALUES('qq-group-a7bf1516dd45bba33d6615ff','4a3622721f624cf7850b84ca514b1d1f',1.79838161903405332562e+09);
INSERT INTO "seen" VALUES('qq-group-a7bf1516dd45bba33d6615ff','50d80ef5ed304ec5b74b7c060893b36c',1.79838162022049045558e+09);
INSERT INTO "seen" VALUES('qq-group-a7bf1516dd45bba33d6615ff','6429f7f93fc6459b93dc7bebda87e8d8',1.79838161973447918889e+09);
INSERT INTO "seen" VALUES('qq-group-a7bf1516dd45bba33d6615ff','6da7dfcdf426465398c820ee0e61138d',1.79838161890384769445e+09);
INSERT INTO "seen" VALUES('qq-group-a7bf1516dd45bba33d6615ff','76dd6c7b532d4e7c8ddeee57d421d6c8',1.79838161896155238148e+09);
INSERT INTO "seen" VALUES('qq-group-a7bf1516dd45bba33d6615ff','7fbd5c8e2041453586f1387e1686aec7',1.79838162161869525908e+09);
INSERT INTO "seen" VALUES('qq-group-a7bf1516dd45bba33d6615ff','98c6a115066c458cbcb40541dd743719',1.79838161648922824865e+09);
INSERT INTO "seen" VALUES('qq-group-a7bf1516dd45bba33d6615ff','b567fa15e375454294cd3c3ed0caa433',1.79838162111615872378e+09);
INSERT INTO "seen" VALUES('qq-group-a7bf1516dd45bba33d6615ff','c41dc074e8cc4e5c8ec56f302d12d335',1.79838161732042384147e+09);
INSERT INTO "seen" VALUES('qq-group-a7bf1516dd45bba33d6615ff','ee356105244b45b8abfd2baba8e3500d',1.79838161949169754979e+09);
INSERT INTO "seen" VALUES('qq-group-a7bf1516dd45bba33d6615ff','fa7328516c834dfeb6cd1b4439ce3e32',1.79838162035184407228e+09);
CREATE TABLE subscriptions (
            topic TEXT NOT NULL,
            conversation TEXT NOT NULL,
            reporter TEXT NOT NULL,
            chat TEXT NOT NULL,
            origin TEXT NOT NULL,
            language TEXT NOT NULL,
            gist TEXT NOT NULL,
            told TEXT NOT NULL,
            created_at REAL NOT NULL,
            active INTEGER NOT NULL,
            PRIMARY KEY (topic, conversation, reporter)
        );
INSERT INTO "subscriptions" VALUES('2','be074046602e3bbf65cd8237','2','qq-group-a7bf1516dd45bba33d6615ff','{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"be074046602e3bbf65cd8237","message_id":"4a3622721f624cf7850b84ca514b1d1f"}','en','Please add a dark mode for the settings page
Please add a dark mode for the settings page','open',1.79820881965662527084e+09,1);
INSERT INTO "subscriptions" VALUES('2','49b0c45fbf552cc2791fbf6d','4','qq-group-a7bf1516dd45bba33d6615ff','{"chat":{"platform":"qq","account":"","type":"group","id":"100"},"conversation":"49b0c45fbf552cc2791fbf6d","message_id":"6429f7f93fc6459b93dc7bebda87e8d8"}','en','Please add a dark mode for the settings page
Please add a dark mode for the settings page','open',1.798208820275277853e+09,1);
CREATE INDEX messages_by_conversation ON messages (conversation, seq);
CREATE INDEX messages_by_chat ON messages (chat, seq);
CREATE INDEX messages_by_time ON messages (received_at, intent);
CREATE INDEX messages_waiting ON messages (seq) WHERE state = 'waiting';
CREATE INDEX runs_by_time ON runs (
            finished_at,
            json_extract(run, '$.prompt_tokens'),
            json_extract(run, '$.cached_tokens'),
            json_extract(run, '$.completion_tokens')
        );
CREATE INDEX runs_unanswered ON runs (finished_at) WHERE json_extract(run, '$.unanswered');
CREATE INDEX outbox_due ON outbox (channel, due_at) WHERE state IN ('waiting', 'leased');
CREATE INDEX outbox_by_conversation ON outbox (conversation);
CREATE INDEX outbox_by_time ON outbox (created_at, state);
CREATE INDEX outbox_held ON outbox (conversation, position) WHERE state = 'waiting';
CREATE INDEX outbox_by_request ON outbox (request) WHERE request IS NOT NULL;
CREATE INDEX requests_by_reporter ON requests (chat, reporter);
CREATE INDEX requests_by_state ON requests (state);
CREATE INDEX subscriptions_by_chat ON subscriptions (chat, created_at);
CREATE INDEX subscriptions_by_time ON subscriptions (created_at);
CREATE INDEX issues_by_revision ON issues (revision);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('messages',16);
INSERT INTO "sqlite_sequence" VALUES('archive_queue',15);
INSERT INTO "sqlite_sequence" VALUES('outbox',22);
COMMIT;
