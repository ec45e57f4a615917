#include "rt/media/read/file_list.h"

#include "rt/media/ffmpeg.h"
#include "rt/path.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

static bool named_as_image(const char *path) {
    return ffmpeg_listed(path_extension(path),
                         "png,jpg,jpeg,jpe,jfif,webp,tif,tiff,bmp,gif,pnm,ppm,pgm,pbm,pam,"
                         "tga,dpx,exr,jp2,jxl,avif,heic,heif,pfm,qoi,pcx,sgi");
}

static bool named_as_clip(const char *path) {
    return ffmpeg_listed(path_extension(path),
                         "mp4,m4v,mov,mkv,webm,avi,ts,mts,m2ts,m2t,mxf,nut,y4m,mpg,mpeg,m2v,"
                         "vob,wmv,asf,flv,3gp,ogv,dv");
}

bool file_list_add(FileList *list, const char *path, Error *error) {
    if (list->count == list->capacity) {
        int64_t capacity = list->capacity * 2 + 64;
        char **paths = (char **)realloc((void *)list->paths, (size_t)capacity * sizeof *paths);
        if (!paths) return media_no_memory(error);
        list->paths = paths;
        list->capacity = capacity;
    }
    char *copy = strdup(path);
    if (!copy) return media_no_memory(error);
    list->paths[list->count++] = copy;
    return true;
}

static bool add(FileList *list, const char *path, Error *error) {
    return path_is_folder(path) || file_list_add(list, path, error);
}

// `folder` is empty or ends in a slash. With no pattern, every visible image and clip is taken.
static bool add_folder(FileList *list, const char *folder, const char *pattern, Error *error) {
    DIR *entries = opendir(*folder ? folder : ".");
    if (!entries) return error_set(error, "%s: %s", pattern ? pattern : folder, strerror(errno));
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(entries));) {
        const char *name = entry->d_name;
        if (pattern ? path_find_number(pattern, name) < 0
                    : name[0] == '.' || !(named_as_image(name) || named_as_clip(name)))
            continue;
        Path path;
        ok = path_format(&path, "%s%s", folder, name) ? add(list, path.text, error)
                                                      : error_set(error, "%s: %s", name, strerror(errno));
    }
    closedir(entries);
    return ok;
}

static bool add_glob(FileList *list, const char *pattern, Error *error) {
    glob_t found = {0};
    bool ok = glob(pattern, GLOB_NOSORT, NULL, &found) != GLOB_NOSPACE || media_no_memory(error);
    for (size_t i = 0; ok && i < found.gl_pathc; i++) ok = add(list, found.gl_pathv[i], error);
    globfree(&found);
    return ok;
}

static int64_t count_named(const FileList *list, bool (*named)(const char *)) {
    int64_t count = 0;
    for (int64_t i = 0; i < list->count; i++) count += named(list->paths[i]);
    return count;
}

static void keep_named(FileList *list, bool (*named)(const char *)) {
    int64_t kept = 0;
    for (int64_t i = 0; i < list->count; i++)
        if (named(list->paths[i]))
            list->paths[kept++] = list->paths[i];
        else
            free(list->paths[i]);
    list->count = kept;
}

static int compare_paths(const void *a, const void *b) {
    return path_compare_naturally(*(char *const *)a, *(char *const *)b);
}

static void note_gaps(const FileList *list, const char *pattern, const Notes *notes) {
    int64_t first = path_find_number(pattern, path_base(list->paths[0]));
    int64_t last = path_find_number(pattern, path_base(list->paths[list->count - 1]));
    int64_t missing = last - first + 1 - list->count;
    if (missing > 0)
        notes_say(
            notes,
            "%s: the numbers from %lld to %lld have gaps (%lld missing); reading the %lld files there are",
            pattern, (long long)first, (long long)last, (long long)missing, (long long)list->count);
}

// Leaves the list empty, and `*many` false, when the name stands for one file.
static bool find_all(FileList *list, const char *name, bool *many, Error *error) {
    *list = (FileList){0};
    bool is_folder = path_is_folder(name), numbered = !is_folder && path_is_numbered(name);
    *many = is_folder || (!path_exists(name) && (numbered || strpbrk(name, "*?[")));
    if (!*many) return true;

    Path folder;
    bool ok = is_folder ? path_format(&folder, "%s%s", name, *path_base(name) ? "/" : "")
                        : path_format(&folder, "%.*s", path_folder_length(name), name);
    if (!ok) return error_set(error, "%s: %s", name, strerror(errno));
    ok = is_folder || numbered ? add_folder(list, folder.text, numbered ? name : NULL, error)
                               : add_glob(list, name, error);
    if (ok && list->count)
        qsort((void *)list->paths, (size_t)list->count, sizeof *list->paths, compare_paths);
    return ok;
}

bool file_list_expand(FileList *list, const char *name, const Notes *notes, Error *error) {
    bool many, is_folder = path_is_folder(name);
    if (!find_all(list, name, &many, error)) return false;
    if (!many) return true;
    int64_t clips = count_named(list, named_as_clip), images = count_named(list, named_as_image);
    // `*` may match notes and thumbnail databases too; they count only when nothing is named as an image.
    if (images || is_folder) keep_named(list, named_as_image);
    if (list->count == 0)
        return error_set(error, "%s: %s", name,
                         is_folder ? "the folder holds no images"
                                   : "no such file, and none matches it as a pattern");
    if (images && clips)
        notes_say(notes, "%s: only the images are read; a glob such as '*.mp4' takes the clips (%lld)", name,
                  (long long)clips);
    if (!is_folder && path_is_numbered(name)) note_gaps(list, name, notes);
    return true;
}

bool file_list_clips(FileList *list, const char *name) {
    bool many;
    Error ignored;
    if (!find_all(list, name, &many, &ignored) || count_named(list, named_as_image)) return false;
    keep_named(list, named_as_clip);
    return list->count > 0;
}

void file_list_free(FileList *list) {
    for (int64_t i = 0; i < list->count; i++) free(list->paths[i]);
    free((void *)list->paths);
    *list = (FileList){0};
}
