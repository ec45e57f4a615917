#include "rt/media/tracks/sound_player.h"

#include "rt/media/tracks/sound_filter.h"
#include "rt/path.h"

#include <errno.h>
#include <fcntl.h>
#include <libavutil/avstring.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCK = 4096,    // samples
    CHUNK = 1 << 16, // that areverse holds at once
    SLOWEST = 256,   // times slower; atempo's queues grow with it
    MOST_TEMPO_FILTERS = 48,
};

static const double LOOK_AHEAD = 0.25; // seconds past the end, or atempo would stop short of it

struct SoundPlayer {
    SoundSource input; // in the direction of play
    SoundReader *reader;
    SoundFilter *tempo;

    // Backwards. Seeking is not exact in most containers, and chunks that miss by a sample click.
    FILE *spool;
    const char *folder;
    int64_t unplayed; // samples at the spool's start
    SoundFilter *chunk;
    int chunk_left;
};

bool sound_player_is_heard(const Stretch *stretch) {
    return fabs(stretch_speed(stretch)) * SLOWEST >= 1;
}

static size_t sample_size(const SoundPlayer *player) {
    return (size_t)player->input.channels * sizeof(float);
}

static bool spool_failed(const SoundPlayer *player, Error *error) {
    return error_set(error,
                     "%s: cannot keep its sound in %s to reverse it: %s; TMPDIR can name another folder",
                     player->input.path, player->folder, strerror(errno));
}

static bool open_spool(SoundPlayer *player, Error *error) {
    const char *chosen = getenv("TMPDIR");
    // /tmp is often in memory.
    player->folder = chosen && *chosen ? chosen : access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
    Path name;
    path_format(&name, "%s/vpi-sound-XXXXXX", player->folder);
    int descriptor = mkostemp(name.text, O_CLOEXEC);
    if (descriptor < 0) return spool_failed(player, error);
    unlink(name.text);
    player->spool = fdopen(descriptor, "w+b");
    if (!player->spool) close(descriptor);
    return player->spool || media_no_memory(error);
}

static bool fill_spool(SoundPlayer *player, Error *error) {
    float *block = malloc(BLOCK * sample_size(player));
    bool ok = block ? open_spool(player, error) : media_no_memory(error);
    while (ok && player->unplayed < player->input.length) {
        size_t count = (size_t)FFMIN(player->input.length - player->unplayed, BLOCK);
        ok = sound_reader_read(player->reader, block, (int)count, error) &&
             (fwrite(block, sample_size(player), count, player->spool) == count ||
              spool_failed(player, error));
        player->unplayed += (int64_t)count;
    }
    free(block);
    return ok;
}

static bool read_spool(void *context, float *samples, int count, Error *error) {
    const SoundPlayer *player = context;
    return fread(samples, sample_size(player), (size_t)count, player->spool) == (size_t)count ||
           spool_failed(player, error);
}

static bool next_chunk(SoundPlayer *player, Error *error) {
    SoundSource input = player->input;
    input.read = read_spool;
    input.length = player->chunk_left = (int)FFMIN(player->unplayed, CHUNK);
    player->unplayed -= input.length;
    if (fseeko(player->spool, player->unplayed * (off_t)sample_size(player), SEEK_SET) != 0)
        return spool_failed(player, error);
    sound_filter_close(player->chunk);
    player->chunk = sound_filter_open("areverse", input, error);
    return player->chunk != NULL;
}

static bool read_backwards(void *context, float *samples, int count, Error *error) {
    SoundPlayer *player = context;
    while (count > 0 && (player->chunk_left || player->unplayed)) {
        if (!player->chunk_left && !next_chunk(player, error)) return false;
        int run = FFMIN(count, player->chunk_left);
        if (!sound_filter_read(player->chunk, samples, run, error)) return false;
        samples += (size_t)run * (size_t)player->input.channels;
        count -= run;
        player->chunk_left -= run;
    }
    memset(samples, 0, (size_t)count * sample_size(player));
    return true;
}

static bool read_forwards(void *context, float *samples, int count, Error *error) {
    const SoundPlayer *player = context;
    return sound_reader_read(player->reader, samples, count, error);
}

// One atempo can halve the speed, and skips sound if it more than doubles it.
static bool open_tempo(SoundPlayer *player, double speed, Error *error) {
    int filter_count = (int)av_clipd(ceil(fabs(log2(speed)) - 1e-9), 1, MOST_TEMPO_FILTERS);
    // As a fraction, it reads the same in any locale.
    long long step = llround(av_clipd(pow(speed, 1.0 / filter_count), 0.5, 2) * 1e15);
    char filters[MOST_TEMPO_FILTERS * 32] = "";
    for (int i = 0; i < filter_count; i++)
        av_strlcatf(filters, sizeof filters, "%satempo=%lld/1e15", i ? "," : "", step);
    player->tempo = sound_filter_open(filters, player->input, error);
    return player->tempo != NULL;
}

// When it slows sound, atempo comes early by up to half its window, which is the power of two of samples that
// covers 1/24 s. Returns that in seconds of the input.
static double tempo_lead(double speed, int rate) {
    return exp2(ceil(log2(rate / 24.0))) / 2 / rate * fmax(1 - speed, 0);
}

SoundPlayer *sound_player_open(SoundTrack *track, const AVCodecParameters *form, const Stretch *stretch,
                               double start, Error *error) {
    SoundPlayer *player = calloc(1, sizeof *player);
    if (!player) {
        media_no_memory(error);
        return NULL;
    }
    double speed = stretch_speed(stretch), from = stretch->from + (start - stretch->start) * speed;
    bool scaled = !stretch_keeps_speed(stretch), backwards = speed < 0;
    if (scaled) from -= copysign(tempo_lead(fabs(speed), form->sample_rate), speed);
    int64_t length = llround((fabs(stretch->to - from) + (scaled ? LOOK_AHEAD : 0)) * form->sample_rate);
    player->input = (SoundSource){.path = track->place.path,
                                  .rate = form->sample_rate,
                                  .channels = form->ch_layout.nb_channels,
                                  .length = length,
                                  .read = backwards ? read_backwards : read_forwards,
                                  .context = player};
    player->reader =
        sound_reader_open(track, form, backwards ? from - (double)length / form->sample_rate : from, error);
    if (player->reader && (!backwards || fill_spool(player, error)) &&
        (!scaled || open_tempo(player, fabs(speed), error)))
        return player;
    sound_player_close(player);
    return NULL;
}

bool sound_player_read(SoundPlayer *player, float *samples, int count, Error *error) {
    return player->tempo ? sound_filter_read(player->tempo, samples, count, error)
                         : player->input.read(player, samples, count, error);
}

void sound_player_close(SoundPlayer *player) {
    if (!player) return;
    sound_filter_close(player->tempo);
    sound_filter_close(player->chunk);
    sound_reader_close(player->reader);
    if (player->spool) fclose(player->spool);
    free(player);
}
