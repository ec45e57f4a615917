autocmd BufNewFile,BufRead *.vp setfiletype vp
