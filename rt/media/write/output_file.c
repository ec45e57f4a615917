#include "rt/media/write/output_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 200, MOST_ATTEMPTS = 10000 };

static bool cannot_write(const char *name, Error *error) {
    return error_set(error, "%s: cannot write: %s", name, strerror(errno));
}

static bool stopped(const OutputFile *file) {
    if (!file->stop || !atomic_load(file->stop)) return false;
    errno = EINTR;
    return true;
}

static bool hidden_name(Path *hidden, const char *beside) {
    static atomic_uint serial;
    return path_format(hidden, "%.*s.vpi-%ld-%u.tmp", path_folder_length(beside), beside, (long)getpid(),
                       atomic_fetch_add(&serial, 1));
}

static int open_unnamed(OutputFile *file) {
    Path folder;
    if (!path_format(&folder, "%.*s.", path_folder_length(file->target.text), file->target.text)) return -1;
    int descriptor = open(folder.text, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (descriptor < 0) return -1;
    path_format(&file->temporary, "/proc/self/fd/%d", descriptor);
    file->is_unnamed = access(file->temporary.text, R_OK) == 0;
    if (file->is_unnamed) return descriptor;
    close(descriptor);
    return -1;
}

static int open_temporary(OutputFile *file) {
    int descriptor = open_unnamed(file);
    while (descriptor < 0 && hidden_name(&file->temporary, file->target.text)) {
        descriptor = open(file->temporary.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor < 0 && errno != EEXIST) break;
    }
    return descriptor;
}

// Pipes are non-blocking, so that an interrupt can end a wait for a stalled reader.
static int open_stream(const OutputFile *file, const char *path) {
    struct stat status;
    if (strcmp(path, "-") == 0) {
        // Opened afresh, because the flag must not reach the others who share standard output.
        bool is_pipe = fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode);
        int descriptor = is_pipe ? open("/proc/self/fd/1", O_WRONLY | O_NONBLOCK | O_CLOEXEC) : -1;
        return descriptor >= 0 ? descriptor : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    }
    bool is_pipe = stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
    for (;;) {
        int descriptor = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
        if (descriptor >= 0 || !is_pipe || errno != ENXIO || stopped(file)) return descriptor;
        poll(NULL, 0, POLL_MILLISECONDS / 10);
    }
}

bool output_open(OutputFile *file, const char *path, const atomic_int *stop, Error *error) {
    *file = (OutputFile){.stop = stop};
    bool standard = strcmp(path, "-") == 0;
    const char *name = standard ? "standard output" : path;
    struct stat status;
    bool exists = !standard && stat(path, &status) == 0;
    if (!standard && !exists && errno != ENOENT) return cannot_write(name, error);
    file->is_stream = standard || (exists && !S_ISREG(status.st_mode));
    if (file->is_stream) {
        file->descriptor = open_stream(file, path);
    } else {
        // Renaming onto a symbolic link would replace the link instead of its file.
        if ((exists && access(path, W_OK) != 0) || !path_follow_links(&file->target, path))
            return cannot_write(name, error);
        file->descriptor = open_temporary(file);
    }
    if (file->descriptor < 0) return cannot_write(name, error);
    // Some file systems have no modes to keep.
    if (exists && !file->is_stream) (void)fchmod(file->descriptor, status.st_mode & 0777);
    file->name = name;
    return true;
}

// Makes a new file at `path` and writes it directly; messages call it `name`.
static bool output_create(OutputFile *file, const char *path, const char *name, Error *error) {
    *file = (OutputFile){.descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
    if (file->descriptor < 0) return cannot_write(name, error);
    file->name = name;
    return true;
}

bool output_write(OutputFile *file, const void *bytes, size_t size, Error *error) {
    for (const char *next = bytes; size;) {
        ssize_t count = write(file->descriptor, next, size);
        if (count >= 0) {
            next += count;
            size -= (size_t)count;
        } else if (errno == EAGAIN) {
            struct pollfd waiting = {.fd = file->descriptor, .events = POLLOUT};
            if (poll(&waiting, 1, POLL_MILLISECONDS) == 0 && stopped(file))
                return cannot_write(file->name, error);
        } else if (errno != EINTR) {
            return cannot_write(file->name, error);
        }
    }
    return true;
}

// `clip.mp4` gives `clip.partial.mp4`, then `clip.partial2.mp4`.
static bool partial_name(Path *partial, const char *path) {
    const char *extension = path_extension(path);
    const char *suffix = *extension ? extension - 1 : "";
    int stem = (int)(strlen(path) - strlen(suffix));
    bool ok = path_format(partial, "%.*s.partial%s", stem, path, suffix);
    for (int attempt = 2; ok && path_exists(partial->text); attempt++) {
        errno = EEXIST;
        ok = attempt < MOST_ATTEMPTS && path_format(partial, "%.*s.partial%d%s", stem, path, attempt, suffix);
    }
    return ok;
}

static bool give_name(OutputFile *file) {
    for (Path hidden; hidden_name(&hidden, file->target.text);) {
        if (linkat(AT_FDCWD, file->temporary.text, AT_FDCWD, hidden.text, AT_SYMLINK_FOLLOW) == 0) {
            file->temporary = hidden;
            file->is_unnamed = false;
            return true;
        }
        if (errno != EEXIST) break;
    }
    return false;
}

bool output_close(OutputFile *file, WriteEnding ending, const Notes *notes, Error *error) {
    if (!file->name) return true;
    if (ending == WRITE_SHORT) ending = path_exists(file->target.text) ? WRITE_PARTIAL : WRITE_WHOLE;
    bool keep = ending != WRITE_DISCARD, renames = file->target.text[0];
    bool ok = !keep || !file->is_unnamed || give_name(file) || cannot_write(file->name, error);
    // Network file systems report a full disk only here.
    if (close(file->descriptor) != 0 && ok && keep) ok = cannot_write(file->name, error);
    if (ok && keep && renames) {
        Path name = file->target;
        ok = ((ending == WRITE_WHOLE || partial_name(&name, file->target.text)) &&
              rename(file->temporary.text, name.text) == 0) ||
             cannot_write(file->name, error);
        if (ok && ending == WRITE_PARTIAL) notes_say(notes, "what was done so far is in %s", name.text);
    }
    if (renames && !file->is_unnamed && !(ok && keep)) unlink(file->temporary.text);
    file->name = NULL;
    return ok;
}

bool output_set_open(OutputSet *set, const char *folder, const char *name, Error *error) {
    *set = (OutputSet){0};
    if (!path_format(&set->folder, "%s", folder)) return cannot_write(name, error);
    while (hidden_name(&set->temporary, folder)) {
        if (mkdir(set->temporary.text, 0777) == 0) {
            set->name = name;
            return true;
        }
        if (errno != EEXIST) break;
    }
    return cannot_write(name, error);
}

bool output_set_add(const OutputSet *set, const char *base, OutputFile *file, Path *shown, Error *error) {
    Path path;
    if (!path_format(shown, "%s%s", set->folder.text, base) ||
        !path_format(&path, "%s/%s", set->temporary.text, base))
        return cannot_write(set->name, error);
    if (path_is_folder(shown->text)) errno = EISDIR;
    if (path_is_folder(shown->text) || (access(shown->text, W_OK) != 0 && errno != ENOENT))
        return cannot_write(shown->text, error);
    if (!output_create(file, path.text, shown->text, error)) return false;
    struct stat older;
    if (stat(shown->text, &older) == 0) (void)fchmod(file->descriptor, older.st_mode & 0777);
    return true;
}

bool output_set_has(const OutputSet *set, const char *base) {
    Path path;
    return path_format(&path, "%s/%s", set->temporary.text, base) && path_exists(path.text);
}

static bool replaces_any(const OutputSet *set) {
    DIR *entries = opendir(set->temporary.text);
    bool found = !entries;
    for (const struct dirent *entry; !found && (entry = readdir(entries));) {
        Path to;
        found = path_format(&to, "%s%s", set->folder.text, entry->d_name) && path_exists(to.text) &&
                !path_is_folder(to.text);
    }
    if (entries) closedir(entries);
    return found;
}

// Moves or removes every file, and then the folder.
static bool empty_temporary(const OutputSet *set, bool keep) {
    DIR *entries = opendir(set->temporary.text);
    if (!entries) return false;
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(entries));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
        Path to;
        if (keep)
            ok = path_format(&to, "%s%s", set->folder.text, entry->d_name) &&
                 renameat(dirfd(entries), entry->d_name, AT_FDCWD, to.text) == 0;
        else
            ok = unlinkat(dirfd(entries), entry->d_name, 0) == 0;
    }
    int cause = errno;
    closedir(entries);
    errno = cause;
    return ok && rmdir(set->temporary.text) == 0;
}

bool output_set_close(OutputSet *set, WriteEnding ending, const Notes *notes, Error *error) {
    const char *name = set->name;
    if (!name) return true;
    set->name = NULL;
    if (ending == WRITE_SHORT) ending = replaces_any(set) ? WRITE_PARTIAL : WRITE_WHOLE;
    if (ending == WRITE_PARTIAL) {
        Path stem, partial;
        if (!path_format(&stem, "%sframes", set->folder.text) || !partial_name(&partial, stem.text) ||
            rename(set->temporary.text, partial.text) != 0)
            return cannot_write(name, error);
        notes_say(notes, "what was done so far is in %s/", partial.text);
        return true;
    }
    if (empty_temporary(set, ending == WRITE_WHOLE) || ending == WRITE_DISCARD) return true;
    return error_set(error, "%s: cannot write: %s; the remaining files are in %s", name, strerror(errno),
                     set->temporary.text);
}
