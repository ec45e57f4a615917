" Syntax highlighting for vp, the language of vpi.
if exists('b:current_syntax')
  finish
endif

syntax keyword vpConditional if else
syntax keyword vpRepeat for while
syntax keyword vpStatement break continue return
syntax keyword vpConstant PI INT_MAX INT_MIN FRAME TIME MOUSE endless AUTO true false

" The other words are not reserved, so they count only in their places.
syntax match vpInclude '^\s*\zsimport\>\ze\s*[[:alpha:]"]'
syntax match vpStatement '\<const\>\ze\s\+[[:alpha:]_(]'
syntax match vpStatement '\<step\>\ze\s*\['
syntax match vpType '(\s*\(pixel\|box\|cell\|list\|table\|\(float\s\+\)\=yuv\)\s*)'
syntax match vpType '(\s*\(\(float\s\+yuv\|float\|yuv\|any\)\s\+\)\=\(image\|stream\)\s*)'
syntax match vpType '(\s*\(\(uint8\|u\=int16\|int\|int64\|float\|double\)\s\+\)\=array\s*)'
syntax match vpConstant '\(=\s*\)\@<=\(bt601\|bt709\|bt2020\|limited\|full\|srgb\|pq\|hlg\|linear\)\>'
syntax match vpConstant '\(=\s*\)\@<=\(progressive\|top_first\|bottom_first\)\>'
syntax match vpFunction '\<\h\w*\ze('
syntax match vpRepeat '@\(last\>\)\='
syntax match vpNumber '\<0[xX]\x\+\>\|\<0[bB][01]\+\>'
syntax match vpNumber '\(\<\d\+\(\.\d*\)\=\|\.\d\+\)\([eE][-+]\=\d\+\)\=f\=\w\@!'
syntax match vpColour '#\w\+'
syntax match vpEscape '\\[ntr"\\]' contained
syntax region vpString start='"' skip='\\.' end='"' oneline contains=vpEscape
syntax match vpComment '//.*\|\%^#!.*' contains=@Spell
syntax region vpComment start='/\*' end='\*/' contains=@Spell
syntax sync ccomment vpComment

highlight default link vpConditional Conditional
highlight default link vpRepeat Repeat
highlight default link vpStatement Statement
highlight default link vpConstant Constant
highlight default link vpInclude Include
highlight default link vpType Type
highlight default link vpFunction Function
highlight default link vpNumber Number
highlight default link vpColour Constant
highlight default link vpEscape SpecialChar
highlight default link vpString String
highlight default link vpComment Comment

let b:current_syntax = 'vp'
