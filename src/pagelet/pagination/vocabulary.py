"""The words, arrows and class names that pagers use."""

import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache

_NEXT = """
    next forward nächste[rns]? naechste weiter vorwärts vor suivante?s? prochaine? siguientes? sig adelante
    pr[oó]xim[oa]s? seguintes? avançar successiv[oaie] prossim[oaie] avanti succ seg[uü]ents? hurrengoa volgende verder
    nästa neste næste næsta seuraavat? järgmine edasi nākamā nākamais kitas sekantis toliau następn[aey] dalej další
    následující ďalš(?:í|ia|ie) nasledujúca következő tovább următoare(?:a|le)? următor(?:ul)? înainte sljedeć[ai]
    sledeć[ai] naslednj[ai] naprej dalje tjet[ëe]r sonraki ileri növbəti keyingi berikut(?:nya)? selanjutnya seterusnya
    lanjut susunod tiếp(?:[ ]theo)? sau kế(?:[ ]tiếp)? ifuatayo nesaf следующ\\w+ след далее дальше впер[её]д
    наступн\\w+ далі далей следващ\\w* напред следећ[аи] следна келесі επόμεν\\w+ հաջորդ\\w? შემდეგი הבאה?(?:ים)?
    التالي[ةه]? بعدی? اگلا अगला अगले आगे পরবর্তী পরের அடுத்த\\w* తదుపరి
"""
_PREVIOUS = """
    prev previous back backward zurück vorherige[rns]? vorige précédente?s? anterior(?:es)? precedent[ei] indietro
    föregående forrige edellinen eelmine poprzedni[ae]? wstecz předchozí predchádzajúca előző înapoi prethodn[ai] önceki
    geri sebelumnya trước предыдущ\\w+ пред назад попередн\\w+ предишн\\w+ προηγούμεν\\w+ הקודם السابق[ةه]? قبلی? पिछला
    newer neuere récents recientes recentes recenti nieuwere nowsze novější новее
"""
_END = """
    first last end start erste letzte ende anfang premi[eè]re? derni[eè]re? fin début primer[oa]? primeir[oa]
    [uú]ltim[oa] prim[oa] fine inizio eerste laatste första sista første siste sidste viimeinen pierwsza ostatnia první
    poslední utolsó ilk son terakhir cuối перв\\w+ последн\\w+ конец начало останн\\w+ τελευταί\\w+ האחרון الأخير[ةه]?
"""
_OLDER = """
    older earlier ältere ancien(?:ne)?s? antigu[oa]s antig[oa]s vecchi ouder oudere äldre eldre ældre vanhemmat starsze
    starší régebbi eski lama старее раньше старые παλαιότερ\\w+
"""
_MORE = "more mehr weitere plus más mais altri altro meer fler flere mer lisää więcej více ещ[её] больше ще fazla thêm"
_PAGE = """
    pages? pg seiten? p[aáà]gin[ae]s? pag sida sidan side síða sivu leht lapa puslapis stron[aęy] str[aá]n(?:a|ka|ku|u)
    stranica oldal sayfa halaman trang страниц\\w* стр сторінк\\w* σελίδα עמוד ה?דף (?:ال)?صفح[ةه] पृष्ठ पेज
"""
# Words that a Next label may contain and still lead to the same list's next page.
_FILLER = """
    go to the of set view show see load results? items entries posts articles records rows products listings comments
    reviews stories news jobs matches hits topics threads zur zu ergebnisse einträge beiträge artikel laden anzeigen
    aller à la le les de voir afficher charger résultats ir a ver cargar carregar mostrar resultados entradas vai alla
    carica mostra risultati articoli ga naar resultaten berichten toon till visa gå til vis do przejdź pokaż wpisy
    на к перейти показать загрузить записи daha xem
"""


def _any(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(words.split())})(?!\w)")


NEXT, PREVIOUS, END, OLDER, MORE, PAGE = map(_any, (_NEXT, _PREVIOUS, _END, _OLDER, _MORE, _PAGE))
FILLER = _any(_FILLER + _PAGE)

# Chinese, Japanese, Korean and Thai do not mark where a word ends.
UNSPACED_NEXT = re.compile(
    r"[下后後次][一1]?[页頁]|下一[个個步]|下\d+[页頁筆条條]|次へ|次の?(?:ページ|\d+|結果)|^次$|다음|ถัดไป|ต่อไป"
)
UNSPACED_PREVIOUS = re.compile(
    r"[上前][一1]?[页頁]|上一[个個步]|上\d+[页頁筆条條]|前へ|前の?(?:ページ|\d+)|^前$|이전|ก่อนหน้า"
)
UNSPACED_END = re.compile(r"[首尾末][页頁]|第一[页頁]|最[后後末終初前]|先頭|처음|마지막|맨 ?[끝뒤앞]|สุดท้าย|หน้าแรก")
UNSPACED_MORE = re.compile(r"更多|もっと[見み]る|さらに(?:表示|読み込む)|더 ?보기|เพิ่มเติม")
UNSPACED_PAGE = re.compile(r"[页頁]|ページ|페이지|หน้า")
UNSPACED_OTHER = re.compile(r"[篇章則则月年週周]|記事|글|달")

ARROW = re.compile(r"[>›→⟩〉❯❭►▶▸▹▷⇒⇨➔➜➝➞➡⟶˃ᐳ]|-+>|=>")
DOUBLE_ARROW = re.compile(r"[»≫》⟫⏩]|[>›►▶❯]{2,3}")
BACK_ARROW = re.compile(r"[<‹←⟨〈❮❬◄◀◂◃◁⇐⇦⬅⟵«≪《⟪⏪]+-*")
END_ARROW = re.compile(r"[>›»►▶→]+\||\|[<‹«◄◀←]+|[⇥⇤⏭⏮]")
# Icon fonts draw these words as arrows.
LIGATURE = re.compile(r"(?:chevron|arrow|keyboard_arrow|navigate)_(?:right|forward|next)\w*")
NUMBER = re.compile(r"\W*(\d{1,3}(?:[,.]\d{3})|\d{1,6})(?: ?[-–—~] ?(\d{1,7}))?\W*")
NUMBER_TRIM = re.compile(rf"{PAGE.pattern}|{UNSPACED_PAGE.pattern}|第|目|\(?current\)?")

# Class names, ids and image names, split into words by `name_words`.
NAMED_NEXT = re.compile(r"next|\bnxt\b|\bforward\b|\bfwd\b|\bolder\b|\bsuivant|\bweiter\b|\bsiguiente\b|\bproxim")
NAMED_RIGHT = re.compile(r"(?:arrow|arr|chevron|angle|caret|triangle) (?:\w+ )?(?:right|r)\b|\bright arrow")
NAMED_MORE = re.compile(r"(?:load|show|view) ?more|\bmore (?:button|btn|results)|infinite")
NAMED_BACK = re.compile(r"\bprev|\bback\b|\bnewer\b")
NAMED_END = re.compile(r"\b(?:last|first|end)(?:page)?\b|double|step forward|fast forward")
NAMED_PAGER = re.compile(
    r"pagin|paging|pager|pagenav|pagenum|pagelink|pagebar|pagelist|\bpages\b"
    r"|\bpage (?:nav|num|link|bar|list|item|box|btn)"
)
NAMED_CURRENT = re.compile(r"(?<!not )\b(?:active|current|selected|curr?|on|now|this|here|act|sel)(?:page)?\b")
NAMED_DISABLED = re.compile(r"\b(?:disabled?|unavailable)\b")
# A dimmed number is not disabled: it is just not the current page.
NAMED_DIMMED = re.compile(r"\b(?:inactive|dimmed|off)\b")
NAMED_WIDGET = re.compile(
    r"carousel|slide[rs]?\b|slideshow|swiper|slick|\bowl\b|lightbox|calendar|datepicker|\bmonth\b|wizard"
)
NAMED_SIBLING = re.compile(
    r"\b(?:post|article|story|entry) nav|\bnext (?:post|article|story|entry|topic|thread|chapter|product)\b"
)

_LONGEST_COMMAND = 5  # Words.
_COUNTED = re.compile(r"\W*\d+\W*")  # What is left of "Next 20 results".
_LETTERS = re.compile(r"[^\W\d_]+")
_NAME_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_INVISIBLE = re.compile("[\u200b-\u200f\ufe0e\ufe0f\ufeff\ue000-\uf8ff]")


class LabelKind(Enum):
    """The meaning of a pager control's label."""

    NEXT_PAGE = auto()
    NEXT = auto()
    NEXT_THING = auto()  # "Next article", "Next Ticket"
    OLDER = auto()
    MORE = auto()
    MORE_THINGS = auto()  # "Show more recipes", but also "Learn more"
    ARROW = auto()
    DOUBLE_ARROW = auto()
    PREVIOUS = auto()
    BACK_ARROW = auto()
    END = auto()


def plain(text: str) -> str:
    """A label in lower case, with one form for each character and single spaces."""
    return " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).lower().split())


@lru_cache(maxsize=1024)
def name_words(names: str) -> str:
    """`pager__nextLink` as `pager next link`."""
    return _NAME_BREAK.sub(" ", names).lower()


@lru_cache(maxsize=1024)
def page_numbers(label: str) -> range | None:
    """The numbers that a label such as `3`, `[3]`, `Page 3` or `21–30` stands for."""
    if len(label) > 24 or not (found := NUMBER.fullmatch(NUMBER_TRIM.sub("", label))):
        return None
    first = int(re.sub("[,.]", "", found[1]))
    return range(first, int(found[2] or first) + 1) or None


@lru_cache(maxsize=1024)
def label_kind(label: str) -> LabelKind | None:
    """What a `plain` label says about direction, if anything."""
    if len(label) > 60:
        return None
    if not _LETTERS.search(label):
        return _arrow(label.replace(" ", "").strip("[]()"))
    if LIGATURE.fullmatch(label):
        return LabelKind.ARROW
    return _unspaced(label) or _spaced(label)


def _arrow(label: str) -> LabelKind | None:
    shapes = (
        (ARROW, LabelKind.ARROW),
        (DOUBLE_ARROW, LabelKind.DOUBLE_ARROW),
        (BACK_ARROW, LabelKind.BACK_ARROW),
        (END_ARROW, LabelKind.END),
    )
    return next((meaning for shape, meaning in shapes if shape.fullmatch(label)), None)


def _unspaced(label: str) -> LabelKind | None:
    if label.isascii():
        return None
    label = re.sub(r"^\W+|\W+$", "", label)
    if UNSPACED_END.search(label):
        return LabelKind.END
    if UNSPACED_PREVIOUS.search(label):
        return LabelKind.PREVIOUS
    if UNSPACED_NEXT.search(label):
        if UNSPACED_PAGE.search(label):
            return LabelKind.NEXT_PAGE
        return LabelKind.NEXT if len(label) < 10 and not UNSPACED_OTHER.search(label) else LabelKind.NEXT_THING
    return LabelKind.MORE if len(label) < 10 and UNSPACED_MORE.search(label) else None


def _spaced(label: str) -> LabelKind | None:
    for words, meaning in (
        (NEXT, LabelKind.NEXT),
        (OLDER, LabelKind.OLDER),
        (PREVIOUS, LabelKind.PREVIOUS),
        (END, LabelKind.END),
        (MORE, LabelKind.MORE),
    ):
        if not words.search(label):
            continue
        if meaning is LabelKind.NEXT and (
            PAGE.search(label) or _COUNTED.fullmatch(FILLER.sub("", words.sub("", label)))
        ):
            return LabelKind.NEXT_PAGE
        if not _LETTERS.search(FILLER.sub("", MORE.sub("", words.sub("", label)))):
            return meaning
        if meaning is LabelKind.NEXT:
            return LabelKind.NEXT_THING
        if meaning is LabelKind.MORE and len(label.split()) <= _LONGEST_COMMAND:
            return LabelKind.MORE_THINGS
    return None
