#include "rt/media/tracks/track_input.h"

#include <math.h>

static bool is_wanted(const TrackInput *track, int stream) {
    if (track->place.stream != TRACK_SUBTITLES) return stream == track->place.stream;
    return track->input.format->streams[stream]->codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE;
}

bool track_input_open(TrackInput *track, TrackPlace place, StopFlags stop, Error *error) {
    MediaInput *input = &track->input;
    track->place = place;
    if (!input_reopen(input, place.path, place.video, stop, error)) return false;
    for (int i = 0; i < (int)input->format->nb_streams; i++)
        if (!is_wanted(track, i)) input->format->streams[i]->discard = AVDISCARD_ALL;
    track->timeline = timeline_create(input->format, place.video);
    return track->timeline || media_no_memory(error);
}

bool track_input_next(TrackInput *track, AVPacket *packet) {
    for (;;) {
        libav.av_packet_unref(packet);
        int status = timeline_read(track->timeline, packet);
        if (status < 0 && status != AVERROR(EAGAIN)) return false;
        if (status >= 0 && packet->size > 0 && is_wanted(track, packet->stream_index)) return true;
    }
}

double track_input_seconds(const TrackInput *track, int stream, int64_t stamp) {
    if (!timeline_is_stamp(stamp)) return NAN;
    return (double)stamp * av_q2d(track->input.format->streams[stream]->time_base) - track->place.first;
}

void track_input_close(TrackInput *track) {
    timeline_destroy(track->timeline);
    input_close(&track->input);
    *track = (TrackInput){0};
}
