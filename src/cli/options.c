#include "src/cli/options.h"

#include "lang/compile.h"
#include "lang/limits.h"
#include "lang/syntax/diagnostics.h"
#include "rt/job/choices.h"
#include "rt/path.h"

#include <ctype.h>
#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef struct Option Option;

// `value` is NULL for an option that takes none.
typedef bool OptionReader(Command *command, const Option *option, const char *value, Error *error);

struct Option {
    const char *name;
    const char *value; // its name in the help; for a choice, the words in the order of their enum
    OptionReader *read;
    size_t field; // in Command
    const char *help;
    bool joins;          // it goes with --join
    int least, most;     // of a whole number
    const char *heading; // starts a section of the help
};

static void *field_of(Command *command, const Option *option) {
    return (char *)command + option->field;
}

static bool refuse(const Option *option, const char *wanted, const char *value, Error *error) {
    return error_set(error, "%s takes %s, not '%s'", option->name, wanted, value);
}

// Digits only: no sign, space or prefix. Returns where they end, or NULL.
static const char *scan_whole(const char *text, int64_t *number) {
    if (!isdigit((unsigned char)*text)) return NULL;
    char *end;
    errno = 0;
    *number = strtoll(text, &end, 10);
    return errno ? NULL : end;
}

// Digits with at most one point among them.
static const char *scan_decimal(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    return end > text && (size_t)(end - text) <= strspn(text, "0123456789.") ? end : NULL;
}

static bool read_flag(Command *command, const Option *option, const char *value, Error *error) {
    (void)value, (void)error;
    *(bool *)field_of(command, option) = true;
    return true;
}

static bool read_text(Command *command, const Option *option, const char *value, Error *error) {
    (void)error;
    *(const char **)field_of(command, option) = value;
    return true;
}

static bool read_body(Command *command, const Option *option, const char *value, Error *error) {
    if (command->job.pixel_body)
        return error_set(error, "-e can be given only once; join statements with ';'");
    return read_text(command, option, value, error);
}

static bool read_planes(Command *command, const Option *option, const char *value, Error *error) {
    bool valid = *value != '\0';
    for (const char *letter = value; *letter; letter++)
        valid &= strchr("YUVA", *letter) && !strchr(letter + 1, *letter);
    return valid ? read_text(command, option, value, error)
                 : error_set(error,
                             "--plane takes some of the letters Y, U, V and A, such as Y or UV, not '%s'",
                             value);
}

static bool read_whole(Command *command, const Option *option, const char *value, Error *error) {
    int64_t number;
    const char *end = scan_whole(value, &number);
    if (!end || *end || number < option->least || number > option->most)
        return error_set(error, "%s takes a whole number from %d to %d, not '%s'", option->name,
                         option->least, option->most, value);
    *(int *)field_of(command, option) = (int)number;
    return true;
}

static bool read_gpus(Command *command, const Option *option, const char *value, Error *error) {
    enum { HIGHEST = 1023 };
    GpuList *list = &command->job.gpus;
    *list = (GpuList){.all = strcmp(value, "all") == 0};
    for (const char *at = value; !list->all; at++) {
        int64_t index;
        at = scan_whole(at, &index);
        if (!at || (*at && *at != ',') || index > HIGHEST || list->count == MOST_GPUS)
            return error_set(
                error,
                "%s takes a whole number from 0 to %d, up to %d of them with commas, or 'all'; not '%s'",
                option->name, HIGHEST, MOST_GPUS, value);
        list->indexes[list->count++] = (int)index;
        if (!*at) break;
    }
    return true;
}

static bool read_quality(Command *command, const Option *option, const char *value, Error *error) {
    double number;
    const char *end = scan_decimal(value, &number);
    if (!end || *end) return refuse(option, "a number such as 18 or 20.5", value, error);
    return read_text(command, option, value, error);
}

static bool read_rate(Command *command, const Option *option, const char *value, Error *error) {
    double frames, seconds = 1;
    const char *end = scan_decimal(value, &frames);
    if (end && *end == '/') end = scan_decimal(end + 1, &seconds);
    if (!end || *end || frames <= 0 || seconds <= 0)
        return refuse(option, "a rate above 0, such as 25, 29.97 or 30000/1001", value, error);
    return read_text(command, option, value, error);
}

static bool read_start(Command *command, const Option *option, const char *value, Error *error) {
    int64_t number;
    const char *end = scan_whole(value, &number);
    if (strcmp(value, "same") != 0 && (!end || *end || number > INT32_MAX))
        return refuse(option, "a whole number such as 1001, or 'same'", value, error);
    return read_text(command, option, value, error);
}

static bool read_frames(Command *command, const Option *option, const char *value, Error *error) {
    int64_t first = 0, last = INT64_MAX;
    const char *colon = *value == ':' ? value : scan_whole(value, &first);
    const char *end = !colon || *colon != ':' ? NULL : colon[1] ? scan_whole(colon + 1, &last) : colon + 1;
    if (!end || *end) return refuse(option, "a range such as 10:20, 10: or :20", value, error);
    if (first >= last) return error_set(error, "--frames %s holds no frame: A:B is frames A to B - 1", value);
    command->has_frames = true;
    command->job.first_frame = first;
    command->job.end_frame = last;
    return true;
}

static bool read_instant(Command *command, const Option *option, const char *value, Error *error) {
    return instant_parse(field_of(command, option), option->name, value, error);
}

static bool read_shard(Command *command, const Option *option, const char *value, Error *error) {
    int64_t part = 0, count = 0;
    const char *end = scan_whole(value, &part);
    end = end && *end == '/' ? scan_whole(end + 1, &count) : NULL;
    if (!end || *end || part < 1 || part > count || count > INT32_MAX)
        return refuse(option, "a part such as 2/4, counted from 1", value, error);
    command->job.shard = (int)part;
    command->job.shard_count = (int)count;
    return true;
}

static bool read_size(Command *command, const Option *option, const char *value, Error *error) {
    int64_t width = 0, height = 0;
    const char *end = scan_whole(value, &width);
    end = end && *end == 'x' ? scan_whole(end + 1, &height) : NULL;
    if (!end || *end || width < 1 || height < 1 || width > LIMIT_IMAGE_SIDE || height > LIMIT_IMAGE_SIDE)
        return error_set(error, "%s takes a size such as 640x480, with sides from 1 to %d, not '%s'",
                         option->name, LIMIT_IMAGE_SIDE, value);
    command->job.xfrp.width = (int)width;
    command->job.xfrp.height = (int)height;
    return true;
}

static bool add_pair(const char **list, int *count, const Option *option, const char *value, Error *error) {
    if (*value == '=' || !strchr(value, '=')) return refuse(option, option->value, value, error);
    list[(*count)++] = value;
    return true;
}

static bool read_setting(Command *command, const Option *option, const char *value, Error *error) {
    return add_pair(command->settings, &command->job.setting_count, option, value, error);
}

static bool read_encoder(Command *command, const Option *option, const char *value, Error *error) {
    return add_pair(command->encoder_settings, &command->job.encoder.extra_count, option, value, error);
}

// The value's place among the option's words, or -1.
static int choose(const Option *option, const char *value, Error *error) {
    int place = choice_find(option->value, value);
    if (place < 0) refuse(option, option->value, value, error);
    return place;
}

static bool read_jit(Command *command, const Option *option, const char *value, Error *error) {
    int place = choose(option, value, error);
    if (place >= 0) command->job.jit = (JitMode)place;
    return place >= 0;
}

static bool read_device(Command *command, const Option *option, const char *value, Error *error) {
    int place = choose(option, value, error);
    if (place >= 0) command->job.place = (PlaceMode)place;
    return place >= 0;
}

static bool read_decode(Command *command, const Option *option, const char *value, Error *error) {
    int side = choose(option, value, error);
    if (side >= 0) command->job.decode = (DecodeSide)side;
    return side >= 0;
}

static bool read_capture(Command *command, const Option *option, const char *value, Error *error) {
    return choose(option, value, error) >= 0 && read_text(command, option, value, error);
}

static bool read_plugin(Command *command, const Option *option, const char *value, Error *error) {
    return command->plugin = choose(option, value, error) >= 0;
}

static bool set_action(Command *command, JobAction action, Error *error) {
    if (command->job.action != JOB_RUN && command->job.action != action)
        return error_set(error, "give only one of --check, --explain and --emit");
    command->job.action = action;
    return true;
}

static bool read_check(Command *command, const Option *option, const char *value, Error *error) {
    (void)option, (void)value;
    return set_action(command, JOB_CHECK, error);
}

static bool read_explain(Command *command, const Option *option, const char *value, Error *error) {
    (void)option, (void)value;
    return set_action(command, JOB_EXPLAIN, error);
}

static bool read_emit(Command *command, const Option *option, const char *value, Error *error) {
    int place = choose(option, value, error);
    return place >= 0 && set_action(command, (JobAction)(JOB_EMIT_C + place), error);
}

#define FIELD(member) .field = offsetof(Command, member)

static const Option options[] = {
    {"-e", "BODY", read_body, FIELD(job.pixel_body), .help = "run BODY on each pixel p, in place of a script",
     .heading = "The program"},
    {"--plane", "YUV", read_planes, FIELD(job.planes),
     .help = "run BODY on the samples of these planes, such as Y or UV"},
    {"--set", "NAME=VALUE", read_setting, .help = "give a parameter of main a value"},
    {"--frames", "A:B", read_frames, .help = "only frames A to B - 1; either may be left out", .joins = true},
    {"--from", "TIME", read_instant, FIELD(job.from),
     .help = "start at 90.5, 1:30.5, or the timecode 10:01:30:12"},
    {"--to", "TIME", read_instant, FIELD(job.to), .help = "stop before this time"},
    {"--shard", "K/N", read_shard, .help = "only part K of N of the frames, counted from 1"},
    {"--join", NULL, read_flag, FIELD(join), .help = "check the parts, and join them without re-encoding",
     .joins = true},
    {"--plugin", "frei0r", read_plugin, .help = "make a plug-in of the script, for FFmpeg and video editors"},
    {"--float", NULL, read_flag, FIELD(job.floats),
     .help = "make every image a float image, which nothing rounds or clamps"},
    {"--bounds", NULL, read_flag, FIELD(job.bounds), .help = "make an index outside an array an error"},

    {"-i", NULL, read_flag, FIELD(interactive), .help = "start the REPL, with the files loaded or opened",
     .heading = "Trying things"},
    {"--watch", NULL, read_flag, FIELD(watch), .help = "run again whenever the script is saved"},
    {"--preview", NULL, read_flag, FIELD(preview), .help = "play the result instead of writing it"},
    {"--capture", "v4l2|x11grab", read_capture, FIELD(job.capture),
     .help = "the first input is a camera (/dev/video0) or a screen (:0.0)"},

    {"--ticks", "N", read_whole, FIELD(job.xfrp.ticks), .least = 1, .most = INT32_MAX,
     .help = "stop after N ticks", .heading = "XFRP modules"},
    {"--size", "WxH", read_size, .help = "the size of image outputs; also that of a --capture"},
    {"--unfused", NULL, read_flag, FIELD(job.xfrp.unfused), .help = "one kernel for each node, to compare"},

    {"--jit", JIT_CHOICES, read_jit, .help = "libtcc then cc, one of them, or the reference evaluator",
     .heading = "Where it runs"},
    {"--device", DEVICE_CHOICES, read_device, .help = "cpu and gpu override the script"},
    {"--split", "PERCENT", read_whole, FIELD(job.split), .most = 100,
     .help = "the GPU's share of every parallel block"},
    {"--threads", "N", read_whole, FIELD(job.threads), .least = 1, .most = 1024,
     .help = "CPU threads; one for each core by default", .joins = true},
    {"--gpu", "LIST", read_gpus, .help = "which cards, counted from 0, such as 1 or 0,1; or all"},
    {"--decode", "auto|cpu|gpu", read_decode, .help = "where video is decoded"},
    {"--cache", "MIB", read_whole, FIELD(job.cache_mebibytes), .least = 1, .most = 1048576,
     .help = "the most memory for frames that are read out of order (1024)"},

    {"--codec", "NAME", read_text, FIELD(job.encoder.codec), .help = "the encoder, by FFmpeg's name",
     .heading = "Encoding"},
    {"--format", "NAME", read_text, FIELD(job.encoder.format),
     .help = "the format of `-`, such as nut; y4m by default", .joins = true},
    {"--crf", "NUMBER", read_quality, FIELD(job.encoder.crf), .help = "constant quality; lower is better"},
    {"--preset", "NAME", read_text, FIELD(job.encoder.preset), .help = "the encoder's speed preset"},
    {"--pix-fmt", "NAME", read_text, FIELD(job.encoder.pix_fmt),
     .help = "the pixel format, by FFmpeg's name"},
    {"--fps", "RATE", read_rate, FIELD(job.encoder.fps), .help = "frames a second"},
    {"--dither", NULL, read_flag, FIELD(job.encoder.dither),
     .help = "dither where the file has fewer bits than the image"},
    {"--lossless", NULL, read_flag, FIELD(job.encoder.lossless), .help = "keep exact RGB (FFV1 in .mkv)"},
    {"--encoder", "NAME=VALUE", read_encoder, .help = "any other option of the encoder"},
    {"--strip", NULL, read_flag, FIELD(job.encoder.strip), .help = "drop the metadata of images"},
    {"--start-number", "N", read_start, FIELD(job.encoder.start_number),
     .help = "the first number of a numbered output, or 'same'"},

    {"--check", NULL, read_check, .help = "report errors, and run nothing", .heading = "Looking inside"},
    {"--explain", NULL, read_explain, .help = "say how each block runs, and why"},
    {"--emit", EMIT_CHOICES, read_emit, .help = "print the generated code, or an IR"},
    {"--stats", NULL, read_flag, FIELD(job.stats), .help = "show where the time went"},
    {"--trace", "FILE", read_text, FIELD(job.trace), .help = "write a timeline that Perfetto opens"},
    {"--repeat", "N", read_whole, FIELD(job.repeat), .least = 1, .most = 1000000,
     .help = "compute N times, and report the median time"},
    {"--help", NULL, read_flag, FIELD(help), .help = "show this text (also -h)"},
    {"--version", NULL, read_flag, FIELD(version), .help = "show the version"},

    // Those with no help are not listed.
    {"-h", NULL, read_flag, FIELD(help)},
};

static const Option *find_option(const char *name) {
    for (int i = 0; i < COUNT_OF(options); i++)
        if (strcmp(options[i].name, name) == 0) return &options[i];
    return NULL;
}

static bool refuse_unknown(const char *name, Error *error) {
    // Compared without dashes, so that `-jit` finds `--jit` and two dashes alone are no likeness.
    const char *word = name + strspn(name, "-");
    Suggestion suggestion = {.wanted = word};
    const char *begun = NULL;
    for (int i = 0; i < COUNT_OF(options); i++) {
        if (options[i].name[1] != '-') continue;
        const char *candidate = options[i].name + 2;
        suggestion_offer(&suggestion, candidate);
        if (!begun && strlen(word) >= 3 && strncmp(candidate, word, strlen(word)) == 0) begun = candidate;
    }
    const char *meant = begun ? begun : suggestion.best;
    if (meant) return error_set(error, "unknown option '%s'; did you mean '--%s'?", name, meant);
    return error_set(error, "unknown option '%s'", name);
}

// Reads the option at argv[*at], and moves on to its value if that is a separate word.
static bool read_option(Command *command, int argc, const char *const *argv, int *at, Error *error) {
    const char *word = argv[*at];
    size_t length = word[1] == '-' ? strcspn(word, "=") : strlen(word);
    const char *value = word[length] ? word + length + 1 : NULL;
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)length, word);
    const Option *option = find_option(name);
    if (!option) return refuse_unknown(name, error);
    if (!option->value && value) return error_set(error, "%s takes no value", name);
    if (option->value && !value && *at + 1 < argc && !find_option(argv[*at + 1])) value = argv[++*at];
    if (option->value && (!value || !*value))
        return error_set(error, "%s needs a value: %s", name, option->value);
    if (!option->joins) command->not_for_join = option->name;
    if (option->read != read_plugin && option->read != read_setting) command->not_for_plugin = option->name;
    return option->read(command, option, value, error);
}

static bool check_join(const Command *command, Error *error) {
    if (command->help || command->version) return true;
    if (command->not_for_join) return error_set(error, "%s does not go with --join", command->not_for_join);
    return command->operand_count >= 3 ||
           error_set(error,
                     "--join takes the output, the input and the parts: vpi --join out.mp4 in.mp4 part*.mkv");
}

static bool check_plugin(const Command *command, Error *error) {
    if (command->help || command->version) return true;
    if (command->not_for_plugin)
        return error_set(error, "%s does not go with --plugin", command->not_for_plugin);
    return (command->operand_count == 2 && strcmp(path_extension(command->operands[1]), "so") == 0) ||
           error_set(
               error,
               "--plugin takes a script and a name that ends in .so: vpi --plugin frei0r edges.vp edges.so");
}

static bool check_times(const Command *command, Error *error) {
    const Instant *from = &command->job.from, *to = &command->job.to;
    const char *given = from->text ? from->option : to->option;
    if (given && command->has_frames)
        return error_set(error, "%s does not go with --frames; give the range one way", given);
    // A timecode has no meaning until the clip is open.
    if (!to->text || from->timecode || to->timecode || from->seconds < to->seconds) return true;
    return instant_fail_empty_range(from, to, error);
}

static bool apply_xfrp_options(JobOptions *job, Error *error) {
    const XfrpOptions *xfrp = &job->xfrp;
    const char *used = xfrp->ticks                    ? "--ticks"
                       : xfrp->width && !job->capture ? "--size"
                       : xfrp->unfused                ? "--unfused"
                                                      : NULL;
    if (used && !(job->script && script_is_xfrp(job->script)))
        return error_set(error, "%s is only for XFRP modules (.xfrp, .gxfrp)", used);
    job->xfrp.fps = job->encoder.fps;
    if (job->script && script_is_xfrp(job->script) && !job->file_count &&
        (job->first_frame || job->end_frame < INT64_MAX))
        return error_set(error, "--frames is for a module with files; use --ticks");
    if (job->script && script_is_xfrp(job->script) && !job->file_count && (job->from.text || job->to.text))
        return error_set(error, "--from and --to are for a module with files; use --ticks");
    if (xfrp->ticks && xfrp->ticks < job->end_frame) job->end_frame = xfrp->ticks;
    return job->first_frame < job->end_frame || error_set(error, "--frames starts after the last of --ticks");
}

bool options_parse(Command *command, int argc, const char *const *argv, Error *error) {
    *command = (Command){.job = {.split = -1, .end_frame = INT64_MAX}};
    size_t room = (size_t)argc + 1;
    command->operands = calloc(3 * room, sizeof *command->operands);
    if (!command->operands) return error_set(error, "out of memory");
    JobOptions *job = &command->job;
    job->settings = command->settings = command->operands + room;
    job->encoder.extra = command->encoder_settings = command->settings + room;

    bool only_files = false;
    for (int at = 1; at < argc; at++) {
        const char *word = argv[at];
        if (!*word) return error_set(error, "argument %d is empty", at);
        if (only_files || word[0] != '-' || !word[1])
            command->operands[command->operand_count++] = word;
        else if (strcmp(word, "--") == 0)
            only_files = true;
        else if (!read_option(command, argc, argv, &at, error))
            return false;
    }
    if (job->planes && !job->pixel_body)
        return error_set(error, "--plane is for -e; a script declares (yuv)img, and walks img.Y");
    int scripts = !job->pixel_body && !command->join && command->operand_count > 0;
    if (scripts) job->script = command->operands[0];
    job->files = command->operands + scripts;
    job->file_count = command->operand_count - scripts;
    if (command->plugin) return check_plugin(command, error);
    if (command->join) return check_join(command, error);
    return check_times(command, error) && apply_xfrp_options(job, error);
}

bool options_set(JobOptions *job, const char *name, const char *value, Error *error) {
    char spelling[128];
    snprintf(spelling, sizeof spelling, "--%s", name);
    const Option *option = find_option(spelling);
    Command command = {.job = *job};
    if (!option) return refuse_unknown(spelling, error);
    if (option->value && !option->read(&command, option, value, error)) return false;
    if (!option->value && strcmp(value, "on") != 0 && strcmp(value, "off") != 0)
        return refuse(option, "on or off", value, error);
    if (!option->value) *(bool *)field_of(&command, option) = strcmp(value, "on") == 0;
    *job = command.job;
    return true;
}

void options_free(Command *command) {
    free(command->operands);
}

void options_print_help(FILE *out) {
    enum { USAGE_COLUMNS = 22 };
    fputs("usage: vpi [options] script.vp [inputs...] outputs...\n"
          "       vpi [options] module.xfrp [inputs... outputs...]\n"
          "       vpi [options] -e 'p = 255 - p' input output\n"
          "       vpi --join output input parts...\n"
          "       vpi --plugin frei0r script.vp name.so\n"
          "       vpi [options] [media...]        the REPL; with -i, scripts too\n\n"
          "Runs a vp script over images and video. Options may stand anywhere.\n"
          "name%03d.png is a sequence, and - is YUV4MPEG2 on standard input or output.\n",
          out);
    for (int i = 0; i < COUNT_OF(options); i++) {
        const Option *option = &options[i];
        if (!option->help) continue;
        char usage[64];
        snprintf(usage, sizeof usage, "%s %s", option->name, option->value ? option->value : "");
        if (option->heading) fprintf(out, "\n%s:\n", option->heading);
        bool fits = strlen(usage) <= USAGE_COLUMNS;
        if (!fits) fprintf(out, "  %s\n", usage);
        fprintf(out, "  %-*s %s\n", USAGE_COLUMNS, fits ? usage : "", option->help);
    }
    fputs("\nExit status: 0 done, 1 a fault in the script, a file or a device, 2 wrong usage,\n"
          "130 interrupted.\n",
          out);
}
