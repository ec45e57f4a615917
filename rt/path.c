#include "rt/path.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

static const char DIGITS[] = "0123456789";

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

// Of ASCII only, so that the order of files does not depend on the locale.
static int lower_case(unsigned char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool path_format(Path *path, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = vsnprintf(path->text, sizeof path->text, format, args);
    va_end(args);
    if (length >= 0 && (size_t)length < sizeof path->text) return true;
    errno = ENAMETOOLONG;
    return false;
}

const char *path_base(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int path_folder_length(const char *path) {
    return (int)(path_base(path) - path);
}

const char *path_extension(const char *path) {
    const char *dot = strrchr(path_base(path), '.');
    return dot ? dot + 1 : "";
}

bool path_exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_is_stream(const char *path) {
    struct stat status;
    return strcmp(path, "-") == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

bool path_names_folder(const char *path) {
    return path_is_folder(path) || (*path && !*path_base(path));
}

bool path_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool path_follow_links(Path *target, const char *path) {
    if (!path_format(target, "%s", path)) return false;
    for (int hops = 0; hops < MOST_LINKS; hops++) {
        Path link = {0}, from = *target;
        if (readlink(from.text, link.text, sizeof link.text - 1) < 0) return true;
        if (!path_format(target, "%.*s%s", link.text[0] == '/' ? 0 : path_folder_length(from.text), from.text,
                         link.text))
            return false;
    }
    errno = ELOOP;
    return false;
}

int path_compare_naturally(const char *a, const char *b) {
    const char *left = a, *right = b;
    while (*left || *right) {
        int order;
        if (is_digit(*left) && is_digit(*right)) {
            left += strspn(left, "0");
            right += strspn(right, "0");
            size_t length = strspn(left, DIGITS), other = strspn(right, DIGITS);
            if (length != other) return length < other ? -1 : 1;
            order = strncmp(left, right, length);
            left += length;
            right += length;
        } else {
            order = lower_case((unsigned char)*left++) - lower_case((unsigned char)*right++);
        }
        if (order) return order;
    }
    return strcmp(a, b);
}

// The length of the %d or %0Nd that starts here, or 0.
static size_t field_length(const char *text) {
    if (*text != '%') return 0;
    size_t digits = strspn(text + 1, DIGITS);
    return digits <= 3 && text[1 + digits] == 'd' ? digits + 2 : 0;
}

static size_t literal_length(const char *text) {
    return text[0] == '%' && text[1] == '%' ? 2 : 1;
}

bool path_is_numbered(const char *pattern) {
    int fields = 0;
    for (const char *at = path_base(pattern); *at; at += literal_length(at)) fields += field_length(at) > 0;
    return fields == 1;
}

bool path_number(Path *path, const char *pattern, int64_t number) {
    if (!path_format(path, "%.*s", path_folder_length(pattern), pattern)) return false;
    for (const char *at = path_base(pattern); *at;) {
        size_t field = field_length(at), used = strlen(path->text), room = sizeof path->text - used;
        int added = field ? snprintf(path->text + used, room, "%0*lld", (int)strtol(at + 1, NULL, 10),
                                     (long long)number)
                          : snprintf(path->text + used, room, "%c", *at);
        if ((size_t)added >= room) {
            errno = ENAMETOOLONG;
            return false;
        }
        at += field ? field : literal_length(at);
    }
    return true;
}

int64_t path_find_number(const char *pattern, const char *base) {
    pattern = path_base(pattern);
    const char *digits = base;
    for (const char *at = pattern; !field_length(at); at += literal_length(at))
        if (*digits++ != *at) return -1;
    // What follows the field may start with a digit too, so each length is tried.
    int64_t number = 0;
    for (int length = 0; length < 18 && is_digit(digits[length]); length++) {
        number = number * 10 + (digits[length] - '0');
        Path made;
        if (path_number(&made, pattern, number) && strcmp(made.text, base) == 0) return number;
    }
    return -1;
}
