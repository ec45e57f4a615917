// One session decodes no faster than a few cores do, but a card has several decoders. So packets are cut into
// groups, each worker takes the next group, and the frames wait on the device until it is their turn:
//
//     session 1   group 0 ------ group 3 ------
//     session 2     group 1 ------ group 4 ------          frames leave from the oldest group
//     CPU             group 2 ----------
//
// Draining a session would make FFmpeg build it again, so it goes straight on to its next group, whose first
// packets push out the last frames of the one before. A packet's number stands in for its time, to tell which
// group a frame is of. Whatever a session fails at, the CPU does again from the start of that group.
#include "rt/media/read/sessions.h"

#include "rt/media/pixel_format.h"
#include "rt/media/read/cuts.h"
#include "rt/media/read/record.h"
#include "rt/media/resident.h"
#include "rt/media/threads.h"
#include "rt/thread.h"

#include <libavutil/fifo.h>
#include <math.h>
#include <stdlib.h>

enum {
    FEW_SESSIONS = 3,
    USUAL_SESSIONS = 7,
    MOST_SESSIONS = 14,
    CPU_WORKER = 0,
    SHORTEST_GROUP = 16,
    FEW_FRAMES = 4
};
// With fewer, the CPU's group would be late; and after it has been so this often in a row, it gets no more.
enum { HELPFUL_THREADS = 8, MOST_LATE = 2, GROUPS_FOR_THE_CPU = 3 };
// Far more than any codec holds back.
enum { REMEMBERED_TIMES = 1024 };
// Of packets that are read ahead in one group, of those that are kept, and of frames that wait on the host.
static const size_t most_ahead = 32 << 20, most_recorded = 256 << 20, host_bytes = 1 << 30;
// Of the card's memory: the part for frames that wait, and what it must have for each session.
static const size_t waiting_share = 8, bytes_for_session = (size_t)4 << 30;
// A session decodes about this many pixels a second. Its start and its end hold up the whole card.
static const double session_pace = 1.4e9, session_cost_seconds = 0.3;
static const double start_interval_seconds = 0.03, recent_wait_seconds = 0.25;

typedef struct GroupDecoder GroupDecoder;

typedef struct PacketGroup {
    struct PacketGroup *next;
    int64_t first, count; // the number of its first packet, and how many it has
    AVBufferRef *record;  // NULL once that would be too large
    AVFifo *packets, *frames;
    size_t unfed_bytes;
    int64_t times[REMEMBERED_TIMES]; // of the latest packets that were fed, by their numbers
    GroupDecoder *worker;            // NULL until it is taken
    int64_t fed, made, kept;         // packets and frames of this attempt; frames of all attempts
    int64_t given;                   // frames
    int faults;                      // of the CPU's decoder, yet to be reported
    bool closed, done, lost, late;
    bool for_cpu; // a session has failed at it
} PacketGroup;

struct GroupDecoder {
    Sessions *sessions;
    pthread_t thread;
    bool retired, held_back;
    PacketGroup *group; // whose packets it is taking
    AVCodecContext *codec;
    Accessor accessor;
    Error error;
    AvframePool pool;
};

struct Sessions {
    SessionOptions options;
    _Atomic int64_t trusted; // the form of frame that has been checked
    pthread_mutex_t lock;    // for all below, the groups, and the workers' flags
    pthread_cond_t changed;
    PacketGroup *head, *tail;
    int64_t sent, longest;
    size_t frame_bytes;
    GroupDecoder workers[1 + MOST_SESSIONS];
    int started, working, most, late;
    double last_started, last_waited;
    bool ended, closing;
};

// Of a frame, were it 4:2:0. The format may be unknown.
static size_t bytes_of(int width, int height, int format) {
    return ((size_t)width * (size_t)height * 3 / 2 + 1) << (format >= 0 && format_depth(format) > 8);
}

static bool is_cpu(const GroupDecoder *worker) {
    return worker == &worker->sessions->workers[CPU_WORKER];
}

static void *take_item(AVFifo *fifo) {
    void *item = NULL;
    return fifo && av_fifo_read(fifo, (void *)&item, 1) >= 0 ? item : NULL;
}

static void drop_packets(PacketGroup *group) {
    for (AVPacket *packet; (packet = take_item(group->packets));) libav.av_packet_free(&packet);
    group->unfed_bytes = 0;
}

static void free_group(PacketGroup *group) {
    drop_packets(group);
    for (AVFrame *frame; (frame = take_item(group->frames));) av_frame_free(&frame);
    av_fifo_freep2(&group->packets), av_fifo_freep2(&group->frames);
    av_buffer_unref(&group->record);
    free(group);
}

static bool queue_packet(PacketGroup *group, const AVPacket *packet) {
    AVPacket *copy = libav.av_packet_clone(packet);
    if (!copy || av_fifo_write(group->packets, (void *)&copy, 1) < 0)
        return libav.av_packet_free(&copy), false;
    group->unfed_bytes += (size_t)packet->size;
    return true;
}

// Gives the worker's unfinished groups up, to be begun again. The frames that they have are kept.
static void give_up(GroupDecoder *worker) {
    for (PacketGroup *group = worker->sessions->head; group; group = group->next) {
        if (group->worker != worker || group->done) continue;
        drop_packets(group);
        group->worker = NULL, group->fed = group->made = 0, group->for_cpu = true;
        group->lost = !group->record;
        const RecordedPacket *each =
            group->record ? ((const PacketRecord *)group->record->data)->first : NULL;
        for (; each; each = each->next) group->lost |= !queue_packet(group, each->packet);
    }
    worker->group = NULL;
}

// Marks the worker's groups that end before this packet as done.
static void finish_groups(const GroupDecoder *worker, int64_t number) {
    for (PacketGroup *group = worker->sessions->head; group; group = group->next)
        group->done |= group->worker == worker && group->closed && group->first + group->count <= number;
}

static bool cpu_helps(const Sessions *s) {
    return !s->working || (!s->options.demanded && s->options.threads >= HELPFUL_THREADS &&
                           s->late < MOST_LATE && thread_clock() - s->last_waited < recent_wait_seconds);
}

static PacketGroup *spare_group_for(const GroupDecoder *worker) {
    const Sessions *s = worker->sessions;
    PacketGroup *group = s->head;
    while (group && (group->worker || group->lost ||
                     (is_cpu(worker) ? !group->for_cpu && !cpu_helps(s) : group->for_cpu)))
        group = group->next;
    return group;
}

static bool has_unfinished(const GroupDecoder *worker, const PacketGroup *end) {
    for (const PacketGroup *group = worker->sessions->head; group != end; group = group->next)
        if (group->worker == worker && !group->done) return true;
    return false;
}

// Workers run only so far ahead, which bounds the frames that wait. A group for each session is enough, but
// the CPU's pace varies.
static bool may_feed(const GroupDecoder *worker) {
    const Sessions *s = worker->sessions;
    const PacketGroup *group = worker->group;
    if (!s->head || has_unfinished(worker, group) ||
        (group == s->head && group->kept - group->given < FEW_FRAMES))
        return true;
    size_t room = device_info(gpu_device(s->options.gpu))->memory / waiting_share, on_host = 0;
    for (const PacketGroup *each = s->head; is_cpu(worker) && each; each = each->next)
        if (each->worker == worker) on_host += (size_t)(each->kept - each->given) * s->frame_bytes;
    int64_t groups = s->working + (cpu_helps(s) ? GROUPS_FOR_THE_CPU : 0);
    int64_t window = FFMIN((int64_t)(room / s->frame_bytes), groups * s->longest);
    if (!s->working) window = FEW_FRAMES;
    return on_host < host_bytes && group->first + group->fed < s->head->first + s->head->given + window;
}

typedef enum { STEP_FEED, STEP_DRAIN, STEP_ABANDON, STEP_END } DecodeStep;

// Waits for the worker's next step. A packet to feed is numbered.
static DecodeStep await_step(GroupDecoder *worker, AVPacket **packet) {
    Sessions *s = worker->sessions;
    for (; !s->closing; pthread_cond_wait(&s->changed, &s->lock), worker->held_back = false) {
        PacketGroup *group = worker->group, *spare = spare_group_for(worker);
        if (group && spare && spare->first < group->first && is_cpu(worker)) return STEP_ABANDON;
        if (group && group->closed && group->fed == group->count) group = worker->group = NULL;
        if (!group && spare && (!has_unfinished(worker, NULL) || has_unfinished(worker, spare))) {
            (group = worker->group = spare)->worker = worker;
            pthread_cond_broadcast(&s->changed);
        }
        bool no_more = s->ended || spare || (s->tail && s->tail->unfed_bytes >= most_ahead) ||
                       (is_cpu(worker) && !cpu_helps(s));
        if (!group && no_more && has_unfinished(worker, NULL)) return STEP_DRAIN;
        if (!group || group->fed == group->count || (worker->held_back = !may_feed(worker))) continue;
        if (!(*packet = take_item(group->packets))) continue;
        group->unfed_bytes -= (size_t)(*packet)->size;
        int64_t number = group->first + group->fed++;
        group->times[number % REMEMBERED_TIMES] = (*packet)->pts;
        (*packet)->pts = (*packet)->dts = number;
        if (group->fed == group->count) pthread_cond_broadcast(&s->changed);
        return STEP_FEED;
    }
    return STEP_END;
}

// The worker's group that has this packet. A frame without a number is taken for one of the oldest.
static PacketGroup *group_of(const GroupDecoder *worker, int64_t number) {
    PacketGroup *group = worker->sessions->head;
    while (group && (group->worker != worker || group->done || number >= group->first + group->count))
        group = group->next;
    return group;
}

// NVDEC takes some streams that it gets wrong, such as H.264 without chroma. So the first frame of each form
// is compared with the CPU's.
static bool is_trusted(GroupDecoder *worker, const AVFrame *frame) {
    Sessions *s = worker->sessions;
    int64_t form = (int64_t)frame->format << 40 | (int64_t)frame->height << 20 | frame->width;
    if (form == s->trusted || !codec_is_exact(s->options.codec)) return true;
    if (!resident_is_exact(frame)) return error_set(&worker->error, "NVDEC gives other samples than the CPU");
    s->trusted = form;
    return true;
}

// Takes the frame's references. Is called without the lock.
static bool pass_on(GroupDecoder *worker, AVFrame *decoded) {
    Sessions *s = worker->sessions;
    int64_t number = decoded->pts;
    pthread_mutex_lock(&s->lock);
    finish_groups(worker, number);
    s->frame_bytes =
        FFMAX(s->frame_bytes, bytes_of(decoded->width, decoded->height, worker->codec->sw_pix_fmt));
    PacketGroup *group = group_of(worker, number);
    bool wanted = group && group->made++ >= group->kept;
    AVBufferRef *record = wanted && group->record ? av_buffer_ref(group->record) : NULL;
    RecordPosition position =
        wanted ? (RecordPosition){record, group->fed, group->made - 1} : (RecordPosition){0};
    decoded->pts = decoded->best_effort_timestamp =
        !group || number < 0 ? AV_NOPTS_VALUE : group->times[number % REMEMBERED_TIMES];
    pthread_mutex_unlock(&s->lock);
    Surface surface;
    AVFrame *frame = NULL;
    if (wanted && is_cpu(worker))
        frame = av_frame_clone(decoded);
    else if (wanted && nvdec_surface(worker->codec, decoded, &worker->accessor, &surface))
        frame = resident_create(&worker->accessor, &worker->pool, decoded, surface, position);
    if (frame && !is_cpu(worker) && !is_trusted(worker, frame)) av_frame_free(&frame);
    av_frame_unref(decoded);
    av_buffer_unref(&record);
    pthread_mutex_lock(&s->lock);
    bool passed = !wanted || (frame && av_fifo_write(group->frames, (void *)&frame, 1) >= 0);
    if (wanted && passed) group->kept++;
    if (wanted && !passed && is_cpu(worker)) group->lost = true;
    pthread_cond_broadcast(&s->changed);
    pthread_mutex_unlock(&s->lock);
    if (!passed) av_frame_free(&frame);
    return passed || is_cpu(worker);
}

// The CPU goes on after damage, as a lone decoder does.
static bool tolerate(GroupDecoder *worker, int status) {
    Sessions *s = worker->sessions;
    if (!is_cpu(worker))
        return ffmpeg_fail(&worker->error, "NVDEC", "refuses or fails at the stream", status);
    pthread_mutex_lock(&s->lock);
    PacketGroup *group = group_of(worker, 0);
    if (group && group->made >= group->kept) group->faults++;
    if (group && status == AVERROR(ENOMEM)) group->lost = true;
    pthread_mutex_unlock(&s->lock);
    return status != AVERROR(ENOMEM);
}

// NULL drains the codec. Is called without the lock.
static bool feed(GroupDecoder *worker, const AVPacket *packet, AVFrame *frame) {
    double start = thread_clock();
    ffmpeg_listen();
    int status = libav.avcodec_send_packet(worker->codec, packet);
    bool going = status >= 0 || tolerate(worker, status);
    while (going && (status = libav.avcodec_receive_frame(worker->codec, frame)) != AVERROR(EAGAIN) &&
           status != AVERROR_EOF)
        going = status >= 0 ? pass_on(worker, frame) : tolerate(worker, status);
    if (packet)
        profiler_add(worker->sessions->options.profiler, "codec",
                     is_cpu(worker) ? "decoding a group on the CPU" : "decoding on the GPU", start, 0);
    return going;
}

static bool open_codec(GroupDecoder *worker) {
    const SessionOptions *options = &worker->sessions->options;
    worker->codec = ffmpeg_decoder_for(libav.avcodec_find_decoder(options->codec->codec_id), options->codec);
    if (!worker->codec) return media_no_memory(&worker->error);
    worker->codec->thread_count = is_cpu(worker) ? options->threads : 1;
    ffmpeg_listen();
    if (!is_cpu(worker) && !nvdec_attach(worker->codec, &worker->accessor)) return false;
    int status = libav.avcodec_open2(worker->codec, NULL, NULL);
    return status >= 0 || ffmpeg_fail(&worker->error, "NVDEC", "cannot start", status);
}

// Under the lock. After one session is refused, no more are asked for.
static void retire(GroupDecoder *worker) {
    Sessions *s = worker->sessions;
    give_up(worker);
    worker->retired = true;
    if (!is_cpu(worker)) s->working--, s->most = 0;
    if (!is_cpu(worker) && !s->working && s->options.demanded)
        notes_say(&s->options.notes, "%s: decoding on the CPU: %s", s->options.name, worker->error.message);
    pthread_cond_broadcast(&s->changed);
}

static void *work(void *argument) {
    GroupDecoder *worker = argument;
    Sessions *s = worker->sessions;
    AVFrame *frame = av_frame_alloc();
    AVPacket *packet = NULL;
    bool going = frame != NULL;
    if (!going) media_no_memory(&worker->error);
    pthread_mutex_lock(&s->lock);
    for (DecodeStep step; going && (step = await_step(worker, &packet)) != STEP_END;) {
        if (step == STEP_ABANDON) give_up(worker);
        pthread_mutex_unlock(&s->lock);
        bool starts = !worker->codec;
        going = (!starts || open_codec(worker)) && (step == STEP_ABANDON || feed(worker, packet, frame));
        if (starts) gpu_note_stall(s->options.gpu);
        libav.av_packet_free(&packet);
        if (going && step != STEP_FEED) libav.avcodec_flush_buffers(worker->codec);
        pthread_mutex_lock(&s->lock);
        if (going && step == STEP_DRAIN)
            finish_groups(worker, INT64_MAX), pthread_cond_broadcast(&s->changed);
    }
    if (!going) retire(worker);
    pthread_mutex_unlock(&s->lock);
    av_frame_free(&frame);
    libav.avcodec_free_context(&worker->codec);
    accessor_close(&worker->accessor);
    avframe_pool_free(&worker->pool);
    return NULL;
}

// Under the lock.
static bool start_worker(Sessions *s) {
    GroupDecoder *worker = &s->workers[s->started];
    *worker = (GroupDecoder){s, .accessor = {s->options.memory, s->options.gpu, .error = &worker->error}};
    s->last_started = thread_clock();
    if (!media_thread_start(&worker->thread, work, worker, &(Error){0})) return false;
    s->working += s->started++ != CPU_WORKER;
    return true;
}

// The n at which `seconds / n + n * cost` is least.
static int most_sessions(const SessionOptions *options) {
    double seconds = (double)options->frames * options->codec->width * options->codec->height / session_pace;
    double worth =
        options->frames ? fmax(sqrt(seconds / session_cost_seconds), FEW_SESSIONS) : USUAL_SESSIONS;
    size_t room = device_info(gpu_device(options->gpu))->memory / bytes_for_session;
    return (int)av_clipd(fmin(worth, (double)room), 2, MOST_SESSIONS);
}

Sessions *sessions_create(const SessionOptions *options) {
    Sessions *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    const AVCodecParameters *codec = options->codec;
    *s = (Sessions){*options,
                    0,
                    PTHREAD_MUTEX_INITIALIZER,
                    PTHREAD_COND_INITIALIZER,
                    .longest = SHORTEST_GROUP,
                    .frame_bytes = bytes_of(codec->width, codec->height, codec->format),
                    .most = most_sessions(options),
                    .last_waited = thread_clock()};
    pthread_mutex_lock(&s->lock);
    bool started = true;
    while (started && !s->working) started = start_worker(s);
    pthread_mutex_unlock(&s->lock);
    if (started) return s;
    sessions_destroy(s);
    return NULL;
}

static bool add_group(Sessions *s) {
    PacketGroup *group = malloc(sizeof *group);
    if (!group) return false;
    *group =
        (PacketGroup){.first = s->sent,
                      .record = record_create(s->options.codec),
                      .packets = av_fifo_alloc2(SHORTEST_GROUP, sizeof(AVPacket *), AV_FIFO_FLAG_AUTO_GROW),
                      .frames = av_fifo_alloc2(SHORTEST_GROUP, sizeof(AVFrame *), AV_FIFO_FLAG_AUTO_GROW)};
    if (!group->record || !group->packets || !group->frames) return free_group(group), false;
    av_fifo_auto_grow_limit(group->packets, SIZE_MAX / sizeof(AVPacket *));
    *(s->tail ? &s->tail->next : &s->head) = group;
    s->tail = group;
    return true;
}

static bool add_packet(Sessions *s, const AVPacket *packet) {
    PacketGroup *group = s->tail;
    if (!queue_packet(group, packet)) return false;
    s->sent++, group->count++;
    s->longest = FFMAX(s->longest, group->count);
    if (group->record && (((const PacketRecord *)group->record->data)->bytes > most_recorded ||
                          !record_add(group->record, packet)))
        av_buffer_unref(&group->record);
    return true;
}

int sessions_send(Sessions *s, const AVPacket *packet, bool starts_group) {
    pthread_mutex_lock(&s->lock);
    bool cuts = !s->tail || !packet || (starts_group && s->tail->count >= SHORTEST_GROUP);
    if (cuts && s->tail) s->tail->closed = true;
    s->ended = !packet;
    bool taken = !packet || ((!cuts || add_group(s)) && add_packet(s, packet));
    pthread_cond_broadcast(&s->changed);
    pthread_mutex_unlock(&s->lock);
    return taken ? 0 : AVERROR(ENOMEM);
}

// There is always a group to spare, so that no worker waits for the demuxer.
static bool wants_packets(const Sessions *s) {
    const PacketGroup *tail = s->tail;
    if (s->ended || !tail) return !s->ended;
    if (!s->options.live || !s->head) return tail->worker && tail->unfed_bytes < most_ahead;
    return tail->worker && tail->fed == tail->count && !av_fifo_can_read(s->head->frames);
}

// The frames come too slowly, so another session may help; unless the CPU is holding up those that there are.
static void wait_for_frames(Sessions *s) {
    enum { POLL_NANOSECONDS = 10000000 };
    bool held_back = false;
    for (int k = CPU_WORKER + 1; k < s->started; k++) held_back |= s->workers[k].held_back;
    if (held_back && s->head->worker == &s->workers[CPU_WORKER] && !s->head->late)
        s->late++, s->head->late = true;
    s->last_waited = thread_clock();
    if (!s->ended && !s->options.live && s->started <= s->most && !s->tail->worker && s->tail != s->head &&
        s->last_waited - s->last_started > start_interval_seconds && !start_worker(s))
        s->most = 0;
    thread_wait_briefly(&s->changed, &s->lock, POLL_NANOSECONDS);
}

// Under the lock. 1 when there is nothing to tell yet.
static int next_status(Sessions *s, AVFrame *frame) {
    while (s->head && s->head->done && !av_fifo_can_read(s->head->frames) && !s->head->faults) {
        PacketGroup *old = s->head;
        if (is_cpu(old->worker) && !old->late) s->late = 0;
        if (old->worker->group == old) old->worker->group = NULL;
        if (!(s->head = old->next)) s->tail = NULL;
        free_group(old);
        pthread_cond_broadcast(&s->changed);
    }
    if (wants_packets(s)) return AVERROR(EAGAIN);
    PacketGroup *head = s->head;
    if (!head) return AVERROR_EOF;
    if (head->faults) return head->faults--, AVERROR_INVALIDDATA;
    AVFrame *next = take_item(head->frames);
    if (!next) return head->lost || (head->for_cpu && s->workers[CPU_WORKER].retired) ? AVERROR_EXTERNAL : 1;
    av_frame_move_ref(frame, next);
    av_frame_free(&next);
    head->given++;
    pthread_cond_broadcast(&s->changed);
    return 0;
}

int sessions_receive(Sessions *s, AVFrame *frame) {
    int status = 0;
    pthread_mutex_lock(&s->lock);
    while ((status = next_status(s, frame)) > 0 && !stop_requested(s->options.stop)) wait_for_frames(s);
    pthread_mutex_unlock(&s->lock);
    return status > 0 ? AVERROR_EXIT : status;
}

void sessions_destroy(Sessions *s) {
    if (!s) return;
    pthread_mutex_lock(&s->lock);
    s->closing = true;
    pthread_cond_broadcast(&s->changed);
    pthread_mutex_unlock(&s->lock);
    for (int k = 0; k < s->started; k++) pthread_join(s->workers[k].thread, NULL);
    for (PacketGroup *group = s->head, *next = NULL; group; group = next)
        next = group->next, free_group(group);
    free(s);
}
