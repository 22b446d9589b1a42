"""The words, number formats and encodings of several languages, for generated sites."""

from typing import NamedTuple


class Language(NamedTuple):
    code: str
    encoding: str
    vocabulary: str
    people: str  # Separated by commas.
    labels: str  # Of the author, price, date and ISBN, and of the previous and next page. Separated by commas.
    price: str
    date: str
    space: str = " "

    def words(self, rng, count):
        return self.space.join(rng.choices(self.vocabulary.split(), k=count))

    def label(self, name):
        return self.labels.split(",")[("author", "price", "date", "isbn", "previous", "next").index(name)]


LANGUAGES = [
    Language(
        "en",
        "utf-8",
        "silent burning hollow winter distant golden harbour orchard lantern meadow river compass garden tower road",
        "Ada Quill,Bo Lindqvist,Chidi Okoro,Gus O'Hare,Mary Ann Moss",
        "Author,Price,Published,ISBN,Previous,Next",
        "${0}.{1}",
        "{1}/{2}/{0}",
    ),
    Language(
        "de",
        "windows-1252",
        "stille große müde späte Brücke Hafen Straße Wälder Träume Fluss Garten Türme Briefe Nächte über",
        "Jörg Weiß,Anna Müller,Uwe von Stein,Käthe Roth,Lena Groß",
        "Verfasser,Preis,Erschienen,Bestellnummer,Zurück,Weiter",
        "{0},{1} €",
        "{2}.{1}.{0}",
    ),
    Language(
        "ru",
        "windows-1251",
        "тихий зимний дальний золотой сад берег город ветер огонь мост лес дом путь вечер остров",
        "Анна Белова,Иван Орлов,Пётр Седых,Ольга Ким,Юрий Громов",
        "Автор,Цена,Дата выхода,Артикул,Назад,Дальше",
        "{0}{1} руб.",
        "{2}.{1}.{0}",
    ),
    Language(
        "ja",
        "shift_jis",
        "静かな 冬の 遠い 金色の 港 果樹園 灯り 草原 川の 手紙 庭と 塔 物語 旅 夜明け",
        "山田太郎,佐藤花子,鈴木一郎,高橋みどり,林健",
        "著者,価格,発売日,商品番号,前へ,次へ",
        "{0}{1}円",
        "{0}年{1}月{2}日",
        space="",
    ),
    Language(
        "ar",
        "utf-8",
        "صمت شتاء ميناء بستان مصباح نهر حديقة برج رسالة طريق ليل بحر مدينة قمر رحلة",
        "ليلى حسن,عمر خالد,سارة يوسف,أحمد بن علي,نور سعيد",
        "المؤلف,السعر,تاريخ النشر,رقم الكتاب,السابق,التالي",
        "{0}.{1} درهم",
        "{0}/{1}/{2}",
    ),
    Language(
        "fi",
        "utf-8",
        "hiljainen kylmä kaukainen kultainen satama metsä lyhty niitty joki järvi torni kirje tie yö kesä",
        "Aino Mäkelä,Eero Salo,Päivi Järvinen,Ilkka Aho,Satu Yli-Koski",
        "Tekijä,Hinta,Julkaistu,Tuotenumero,Edellinen,Seuraava",
        "{0},{1} e",
        "{2}.{1}.{0}",
    ),
]
