// cc embed.c $(pkg-config --cflags --libs vplang)
#include <stdio.h>
#include <string.h>
#include <vplang.h>

static const char script[] = "img > main(gain = 1.0) > img { p@img { p = gain * (p + <1,0>p) / 2; } }";

int main(void) {
    unsigned char pixels[2][3] = {{10, 20, 30}, {50, 60, 70}};
    vplang_view view = vplang_interleaved(pixels, VPLANG_UINT8, 2, 1, 3, 0);
    vplang_error *error = NULL;
    vplang_context *context = vplang_context_create(NULL, &error);
    vplang_program *program =
        error ? NULL : vplang_compile(context, "demo", script, strlen(script), NULL, &error);
    vplang_instance *instance = error ? NULL : vplang_instance_create(program, &error);
    vplang_value *image = error ? NULL : vplang_image(context, &view, &error), *gain = vplang_float(2);

    if (!error) vplang_set(instance, vplang_find(program, "img"), image, &error);
    if (!error) vplang_set(instance, vplang_find(program, "gain"), gain, &error);
    if (!error) vplang_run(instance, &error);
    if (!error) vplang_read(vplang_output(instance, 2), &view, &error); // ports: img, gain, img
    if (!error) printf("%d %d %d\n", pixels[0][0], pixels[0][1], pixels[0][2]);
    if (error) fprintf(stderr, "%s\n", error->report);

    int status = error != NULL;
    vplang_error_release(error);
    vplang_value_release(image), vplang_value_release(gain);
    vplang_instance_release(instance), vplang_program_release(program), vplang_context_release(context);
    return status;
}
