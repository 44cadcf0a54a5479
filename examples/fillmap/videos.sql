-- Video processed: a trigger on the status that the encoder writes.

SELECT notify_define_category('VIDEO', daily_cap => NULL);

-- The file name is new for each attempt, so a replaced upload is a new event.
--
-- The UPDATE has locked the video's row, which is enough to make delete_account() wait. Locking the
-- user's row here, after the video's, could deadlock with it.
CREATE FUNCTION fillmap.announce_video() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    ready boolean := NEW.status IN ('ready', 'ready_blurred');
BEGIN
    PERFORM notify_record(NEW.user_id, 'VIDEO', format('VIDEO:%s:%s', NEW.id, NEW.file_name),
        title => CASE WHEN ready THEN '영상이 준비됐어요' ELSE '영상을 올리지 못했어요' END,
        body => CASE WHEN ready THEN '지도에서 바로 확인해 보세요.' ELSE '영상을 다시 한번 올려 주세요.' END,
        data => jsonb_build_object('video_id', NEW.id));
    RETURN NULL;
END
$$;

CREATE TRIGGER announce_video AFTER UPDATE OF status ON fillmap.videos
    FOR EACH ROW
    WHEN (NEW.status <> OLD.status AND NEW.status IN ('ready', 'ready_blurred', 'unreadable', 'rejected'))
    EXECUTE FUNCTION fillmap.announce_video();

CREATE FUNCTION fillmap.replace_video(video bigint, file text) RETURNS void LANGUAGE sql AS $$
    UPDATE fillmap.videos SET file_name = file, status = 'processing' WHERE id = video;
$$;

-- A late result for a file that has been replaced changes nothing.
CREATE FUNCTION fillmap.finish_video(video bigint, file text, result fillmap.video_status) RETURNS void
    LANGUAGE sql AS $$
    UPDATE fillmap.videos SET status = result WHERE id = video AND file_name = file;
$$;
