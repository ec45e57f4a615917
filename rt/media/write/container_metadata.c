#include "rt/media/write/container_metadata.h"

#include "rt/media/write/manifest.h"

#include <libavutil/avstring.h>

bool container_metadata_copy(AVDictionary **to, const AVDictionary *from) {
    for (const AVDictionaryEntry *entry = NULL;
         (entry = av_dict_get(from, "", entry, AV_DICT_IGNORE_SUFFIX));) {
        const char *key = entry->key;
        if (ffmpeg_listed(
                key, "rotate,encoder,software,major_brand,minor_version,compatible_brands,vendor_id,"
                     "alpha_mode,duration,duration-eng,bps,bps-eng,color_space,color_range,color_transfer,"
                     "color_primaries,operational_pattern_ul,uid,generation_uid,company_name,product_name,"
                     "product_version,product_version_num,product_uid,toolkit_version_num,"
                     "application_platform,modification_date,material_package_umid,file_package_umid") ||
            av_stristart(key, "NUMBER_OF_", NULL) || av_stristart(key, "_STATISTICS_", NULL) ||
            av_strstart(entry->value, PART_MANIFEST_PREFIX, NULL))
            continue;
        if (av_dict_set(to, key, entry->value, 0) < 0) return false;
    }
    return true;
}
