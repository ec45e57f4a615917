deferred_deps += {
  'ffmpeg': [
    dependency('libavformat', version: '>=59.27', include_type: 'system'),
    dependency('libavcodec', include_type: 'system'),
  ],
  'capture': [dependency('libavdevice', include_type: 'system')],
  'filters': [dependency('libavfilter', include_type: 'system')],
  'vips': [
    dependency('vips', version: '>=8.14', include_type: 'system'),
    dependency('libjpeg', include_type: 'system'),
    dependency('libtiff-4', include_type: 'system'),
    dependency('OpenEXR', include_type: 'system'),
  ],
}
ffmpeg_deps = [
  dependency('libavutil', include_type: 'system'),
  dependency('libswscale', include_type: 'system'),
  dependency('libswresample', include_type: 'system'),
]
foreach deferred : deferred_deps['ffmpeg'] + deferred_deps['filters']
  ffmpeg_deps += deferred.partial_dependency(compile_args: true, includes: true)
endforeach

# What differs between FFmpeg 5.1 and today's: each macro is defined where its statement compiles.
ffmpeg_probes = {
  'VPI_AV_FRAME_DURATION': '(void)((AVFrame *)0)->duration',
  'VPI_AV_CODED_SIDE_DATA': '(void)((AVCodecParameters *)0)->coded_side_data',
  'VPI_AV_SUPPORTED_CONFIG': '(void)AV_CODEC_CONFIG_PIX_FORMAT',
  'VPI_AV_FRAME_CROPPING': '(void)AV_PKT_DATA_FRAME_CROPPING',
  'VPI_AV_TILE_GRID': '(void)AV_STREAM_GROUP_PARAMS_TILE_GRID',
  'VPI_AV_AMBIENT_VIEWING': '(void)AV_PKT_DATA_AMBIENT_VIEWING_ENVIRONMENT',
  'VPI_AV_CONST_WRITE': '(void)_Generic(((AVIOContext *)0)->write_packet, int (*)(void *, const uint8_t *, int): 0)',
}
ffmpeg_args = []
foreach macro, statement : ffmpeg_probes
  code = '#include <libavcodec/avcodec.h>\n#include <libavformat/avformat.h>\nvoid f(void) { @0@; }'
  if cc.compiles(code.format(statement), name: macro, dependencies: ffmpeg_deps)
    ffmpeg_args += '-D' + macro
  endif
endforeach

still_deps = [
  dependency('imagequant', include_type: 'system'),
  dependency('libexif', include_type: 'system'),
  dependency('zlib', include_type: 'system'),
]
foreach deferred : deferred_deps['vips']
  still_deps += deferred.partial_dependency(compile_args: true, includes: true)
endforeach

media_deps = [
  ffmpeg_deps,
  still_deps,
  dependency('libpng', include_type: 'system'),
  declare_dependency(compile_args: ffmpeg_args),
]

media_sources = files(
  'avframe.c',
  'convert.c',
  'ffmpeg.c',
  'ffmpeg_compat.c',
  'file_sink.c',
  'file_source.c',
  'gpu_convert.c',
  'grey.c',
  'libav.c',
  'native.c',
  'picture.c',
  'pixel_format.c',
  'props.c',
  'queue.c',
  'resident.c',
  'row_stages.c',
  'samples.c',
  'scaler.c',
  'threads.c',
  'arrays/array_csv.c',
  'arrays/array_cube.c',
  'arrays/array_file.c',
  'arrays/array_npy.c',
  'arrays/cell_reader.c',
  'arrays/table_file.c',
  'arrays/table_rows.c',
  'join/join.c',
  'join/part.c',
  'read/backlog.c',
  'read/capture.c',
  'read/chroma.c',
  'read/crop.c',
  'read/cuts.c',
  'read/decoder.c',
  'read/file_list.c',
  'read/image_files.c',
  'read/index.c',
  'read/input.c',
  'read/nvdec.c',
  'read/offload.c',
  'read/packets.c',
  'read/reader.c',
  'read/record.c',
  'read/seek.c',
  'read/sessions.c',
  'read/timeline.c',
  'read/truncation.c',
  'read/upright.c',
  'stills/contents.c',
  'stills/dpx_header.c',
  'stills/exr_file.c',
  'stills/exr_header.c',
  'stills/ffmpeg_stills.c',
  'stills/headers.c',
  'stills/image_sink.c',
  'stills/image_write.c',
  'stills/jpeg_faults.c',
  'stills/libvips.c',
  'stills/metadata.c',
  'stills/npy_file.c',
  'stills/palette.c',
  'stills/pfm_file.c',
  'stills/png_read.c',
  'stills/png_write.c',
  'stills/still_file.c',
  'stills/still_plan.c',
  'stills/tiff_read.c',
  'stills/tiff_tags.c',
  'stills/vips_read.c',
  'stills/vips_write.c',
  'tracks/cues.c',
  'tracks/montage.c',
  'tracks/playout.c',
  'tracks/sound_filter.c',
  'tracks/sound_mix.c',
  'tracks/sound_player.c',
  'tracks/sound_reader.c',
  'tracks/splice.c',
  'tracks/stretches.c',
  'tracks/survey.c',
  'tracks/track_input.c',
  'tracks/track_plan.c',
  'tracks/tracks.c',
  'tracks/transcode.c',
  'write/clock.c',
  'write/container_metadata.c',
  'write/encoder.c',
  'write/encoder_plan.c',
  'write/formats.c',
  'write/manifest.c',
  'write/output_file.c',
  'write/relabel.c',
  'write/retime.c',
  'write/tagging.c',
  'write/video_sink.c',
  'write/writer.c',
)
